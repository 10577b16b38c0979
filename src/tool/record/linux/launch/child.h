// The first process: forked early, and let go once everything is ready to record it.
#pragma once

#include "base/error.h"

#include <signal.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int link;
};

// What the recorder has changed of its own state, and the program must get as the user had it.
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

// `additions` are entries for its environment, and end with NULL. The caller has no other threads.
bool child_fork(struct child *child, char *const *argv, char *const *additions,
                const struct inheritance *inheritance, struct error *error);
// Returns 0 once the program runs. Otherwise the child is gone, and this is the errno of exec.
int child_release(struct child *child);
// For a child that was not released.
void child_cancel(struct child *child);
