// Tells a signal that was sent to the recorder's process group from one sent to the recorder alone.
//
// The kernel does not say which it was. So an idle process stays in the group, and is asked whether
// it has the signal too.
#pragma once

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

struct sentinel {
    pid_t pid; // 0 if there is none
    int link;
};

// With the recorder's signals blocked. Only waitpid with __WALL or __WCLONE sees the process.
void sentinel_start(struct sentinel *sentinel);
// Ask once for each signal.
bool sentinel_has(const struct sentinel *sentinel, const struct signalfd_siginfo *signal);
void sentinel_stop(struct sentinel *sentinel);
