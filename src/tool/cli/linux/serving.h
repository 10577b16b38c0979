// Running the viewer's server, for weft view and weft record --view.
#pragma once

#include "server/server.h"

// A parser of --source, into a `struct words`.
bool option_folder(const char *value, void *target, struct error *error);
// On loopback, with source from the working folder.
struct server_options serving_defaults(const char *path);
// Runs $BROWSER, or xdg-open where there is a display. Does not wait for it.
void serving_open_browser(struct server *server);
// Blocks the signals that end serving, and returns a descriptor that is readable once one came.
// Call it before any thread starts.
int serving_catch_signals(void);
// Waits until one of the two descriptors is readable or closed. One may be -1.
void serving_wait(int first, int second);
