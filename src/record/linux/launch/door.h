// Hands the shared memory to programs that know the key. See os/linux/invitation.h.
#pragma once

#include "base/array.h"
#include "os/linux/invitation.h"
#include "record/drain/shared.h"

#include <poll.h>

enum { DOOR_MOST_CALLERS = 64, DOOR_MOST_POLLED = 1 + DOOR_MOST_CALLERS };

struct door {
    uint64_t invitation[INVITATION_FIELDS];
    int listener;
    int callers[DOOR_MOST_CALLERS]; // who have not shown the key yet, oldest first
    size_t caller_count;
};

bool door_open(struct door *door, const struct shared *shared, struct error *error);
// The entry for the program's environment, to be freed.
char *door_invitation(const struct door *door);
// Fills in what to wait for, and returns how many.
size_t door_list_polled(const struct door *door, struct pollfd *polled);
// Never blocks.
void door_answer(struct door *door);
void door_close(struct door *door);
