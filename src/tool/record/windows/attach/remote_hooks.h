// The hooks of --heap and --locks in a running process. Each step runs on a new thread there, which
// may have to wait for the loader's lock.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <wchar.h>

// Unless it has the DLL from an earlier recording.
bool remote_hooks_load(uint32_t pid, const wchar_t *library, struct error *error);
// Once the DLL's runtime is invited.
bool remote_hooks_turn_on(uint32_t pid, struct error *error);
void remote_hooks_turn_off(uint32_t pid);
