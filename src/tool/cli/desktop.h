// What serving the viewer needs of the user's session. Each system's folder provides it.
#pragma once

#include "base/error.h"

#include <stdint.h>

bool desktop_is_present(void);
// With that program, or with NULL the usual one. It outlives a Ctrl-C that is meant for weft.
bool desktop_open_url(const char *browser, const char *url, struct error *error);

// From here on Ctrl-C and the like do not end weft, but make the result ready. Call it before any
// thread starts.
intptr_t desktop_catch_endings(void);
// Waits for one of two descriptors or handles. -1 is no second one, or no limit. False at the
// limit.
bool desktop_wait(intptr_t first, intptr_t second, int timeout_ms);
