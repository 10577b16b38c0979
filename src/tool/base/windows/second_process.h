// A second weft.exe, for what a fork does on Linux. A constructor of its user's sees the command,
// so it never reaches main().
#pragma once

#include <stdbool.h>
#include <windows.h>

// It inherits those handles and no others, or it would hold pipes open, and gets no Ctrl-C. It has
// weft's standard error if it `speaks`, and otherwise no console. NULL on failure.
HANDLE second_process_start(const char *command, const HANDLE *inherited, size_t count,
                            bool speaks);
