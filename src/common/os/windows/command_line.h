// A Windows command line is one string. This splits it as Microsoft's C runtime does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <wchar.h>

// Writes each argument in UTF-8 and with a NUL, as far as there is room. Returns how many bytes.
// Three for each character of the line, and one more, are enough.
size_t command_line_split(const wchar_t *line, char *arguments, size_t size);
// What follows the first `count` arguments, exactly as it was given.
const wchar_t *command_line_after(const wchar_t *line, size_t count);
