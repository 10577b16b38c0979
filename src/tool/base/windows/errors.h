#pragma once

#include "base/error.h"

// Like error_set_errno(), with the cause that GetLastError() gives.
PRINTF_LIKE(2, 3) bool error_set_windows(struct error *error, const char *format, ...);
