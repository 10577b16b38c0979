// Judges from their stacks what may be done to the stopped threads of a process.
#pragma once

#include "record/linux/patching/process_image.h"

// Reads the modules' tables, so that the threads need not wait for that.
void safe_points_prepare(const struct process_image *image);

// A thread that can call dlopen: it is in the midst of nothing that libc, the loader or the
// allocator does, and has room on its stack. NULL if there is none. With `shuns_loader`, also if
// any other thread is in the loader.
const struct stopped_thread *safe_thread_find(const struct process_image *image,
                                              const struct stopped_threads *threads,
                                              bool shuns_loader);

struct resumptions {
    uint64_t *items; // in order; release with ARRAY_FREE()
    size_t count, capacity;
};

// Where the threads will go on, now or after a signal handler.
struct resumptions threads_resume_at(const struct process_image *image,
                                     const struct stopped_threads *threads);

static inline bool resumptions_lie_within(const struct resumptions *all, uint64_t start,
                                          uint64_t end) {
    size_t next = PARTITION_POINT(i, 0, all->count, all->items[i] < start);
    return next < all->count && all->items[next] < end;
}
