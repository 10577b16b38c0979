// weft record --host. The user's ssh starts a relay there, which runs the recorder, and carries the
// trace and the program's standard streams over the one connection. Each system's folder provides
// this.
#pragma once

#include "cli/live_view.h"
#include "cli/record_request.h"

// The one argument of `weft record` on the other side.
#define RELAY_OPTION "--relay"

// `words` are the command's arguments as they were typed, and end with NULL. Returns the exit
// status.
int remote_record(const struct record_request *request, char *const *words, struct live_view *view);

// What the recorder gets from the relay.
struct relay_link {
    const char *output; // a pipe
    int started;        // takes one of the bytes below once the program runs
};

enum { RELAY_LAUNCHED, RELAY_ATTACHED };

// `record` runs in a child, and returns its exit status.
int relay_run(int (*record)(int argc, char **argv, const struct relay_link *link));
