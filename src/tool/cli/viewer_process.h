// The process behind a live view. Each system's folder provides it.
#pragma once

#include "base/error.h"

#include <stdint.h>

// `*link` becomes ready for desktop_wait() when the process ends, and is never 0.
bool viewer_process_start(intptr_t *link, const char *path, struct error *error);
// Until this is called, it does not open the file.
void viewer_process_release(intptr_t link);
