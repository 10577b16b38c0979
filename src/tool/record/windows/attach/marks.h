// What the modules of another process mark. See os/windows/sections.h.
#pragma once

#include <stdint.h>
#include <windows.h>

// That of the first module with such a section, or 0.
uint64_t mark_in_process(HANDLE process, const char *section);
