// Tells a signal that was sent to the recorder's process group from one sent to the recorder alone.
//
// The kernel does not say which it was. So an idle process stays in the group, and is asked whether
// it has the signal too.
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

struct witness {
    pid_t pid; // 0 if there is none
    int link;
};

// With the recorder's signals blocked. Only waitpid with __WALL or __WCLONE sees the process.
void witness_start(struct witness *witness);
// Ask once for each signal.
bool witness_has(const struct witness *witness, const struct signalfd_siginfo *signal);
void witness_stop(struct witness *witness);
