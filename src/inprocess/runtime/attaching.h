// Recorders that attach to a running process, one after another.
#pragma once

#include "runtime/core.h"
#include "wire/attachment.h"

extern __attribute__((visibility("hidden"))) struct wire_attachment OS_ATTACHMENT_OBJECT;

static inline bool attaching_is_asked(void) {
    union wire_reply reply = {.word =
                                  __atomic_load_n(&OS_ATTACHMENT_OBJECT.reply, __ATOMIC_ACQUIRE)};
    // Acquire: the recorder wrote its invitation before it asked.
    return __atomic_load_n(&OS_ATTACHMENT_OBJECT.asked, __ATOMIC_ACQUIRE) != reply.asked;
}

// True if the process cannot be attached to; the recorder has then been told why.
bool attaching_refuse(void);
// Answers the invitation, and returns the new recording or NULL. One thread at a time.
struct recording *attaching_accept(void);
