// Gives each image a number and each thread a slot. A thread never gives its slot back: the
// recorder frees it once its liveness lock is cut.
#pragma once

#include "runtime/core.h"

// False if the memory is not laid out as this runtime needs.
bool writers_read_settings(const struct os_joined *joined, struct wire_settings *settings);
// Sets up a recording that is zero, or that no thread uses any more. `flags` are the image's.
bool writers_begin(struct recording *recording, const struct os_joined *joined,
                   const struct wire_settings *settings, uint32_t flags);

// Replaces `before`, the calling thread's writer or NULL. NULL if there is no slot for it.
struct writer *writers_add(struct recording *recording, struct writer *before, bool just_forked);
// For os_after_fork().
void writers_after_fork(void);

// The calling thread's writer. NULL if there is no slot for it.
static inline struct writer *writers_own(struct recording *recording) {
    struct writer **own = thread_writer(), *writer = own ? *own : NULL;
    return writer && writer->recording == recording ? writer
                                                    : writers_add(recording, writer, false);
}
