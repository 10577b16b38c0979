// Asks the viewer's routes without a socket.
#pragma once

#include "server/readers.h"

// `question` is a route's name, and maybe a "?" and its parameters. Checks that the answer is JSON,
// or else a failure with a reason, and returns which.
bool ask_route(struct readers *readers, const char *path, const char *question);
