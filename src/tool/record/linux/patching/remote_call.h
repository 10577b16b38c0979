// Has a stopped thread of another process call one of libc's functions.
//
// Each step leaves the thread in a state from which it finds its own way back, so the recorder may
// die at any moment.
#pragma once

#include "base/error.h"
#include "record/linux/patching/process_image.h"

struct remote_caller {
    const struct process_image *image;
    struct stopped_threads *threads; // which are let go if the call has to wait for one
    const struct stopped_thread *thread;
};

// The argument that is to point to the text.
#define REMOTE_TEXT UINT64_C(0x7465787400000000)

struct remote_call {
    enum libc_helper function;
    uint64_t arguments[6];
    const char *text; // or NULL
    uint64_t result;
    int error; // its errno
};

// The thread is then stopped just as it was. After a failure it is of no more use.
bool remote_call(const struct remote_caller *caller, struct remote_call *call, struct error *error);
