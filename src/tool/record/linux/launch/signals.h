// The recorder's signals. It takes them from a descriptor, and dies of none that a user sends.
#pragma once

#include "record/linux/launch/child.h"

#include <sys/signalfd.h>

// Returns the descriptor, or -1.
int signals_take_over(struct inheritance *inheritance, struct error *error);
// True if it asks the recording to end, rather than being meant for the program.
bool signal_asks_to_end(const struct signalfd_siginfo *signal);
// False if the program has it already, as one of the group, or sent it itself.
bool signal_needs_forwarding(const struct signalfd_siginfo *signal, bool was_for_group,
                             pid_t program);
// Stops as SIGTSTP would have, and returns when continued.
void signals_suspend(void);
