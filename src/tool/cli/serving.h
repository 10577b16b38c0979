// Running the viewer's server, for weft view and weft record --view.
#pragma once

#include "server/server.h"

// A parser of --source, into a `struct words`.
bool option_folder(const char *value, void *target, struct error *error);
// On loopback, with source from the working folder.
struct server_options serving_defaults(const char *path);
// Runs $BROWSER, or the user's usual one where there is a desktop. Does not wait for it.
void serving_open_browser(struct server *server);

bool serving_can_follow(const char *path, struct error *error);
// Serves the file of a recording, until desktop_wait() sees the end of `recorder`.
void serving_follow(const char *path, intptr_t recorder);
