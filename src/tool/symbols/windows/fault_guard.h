// dbghelp trusts the files that it reads, and a damaged one must not end the recording.
#pragma once

#include <stdbool.h>

// False if an exception that nothing in `work` handled has cut it short.
bool run_guarded(void (*work)(void *context), void *context);
