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

// Whether a thread will go on within one of the ranges, now or after a signal handler.
bool threads_resume_within(const struct process_image *image, const struct stopped_threads *threads,
                           const struct os_range *ranges, size_t count);
