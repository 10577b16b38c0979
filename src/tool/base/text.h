// Text from a trace or a command line is any bytes. These functions keep it from being more than
// text: what they return is valid UTF-8 that cannot move the cursor, recolour or reorder a line.
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

// A copy of `text` with controls and invalid bytes spelled out: \n, \x1b, \u202e. Release with
// free().
MEMORY_NEW_BLOCK char *text_printable(const char *text);
// Appends the same, with no NUL.
void text_put_printable(struct bytes *out, const char *text);

// Appends the text with only its invalid bytes spelled out.
void text_put_valid(struct bytes *out, const char *text);
// Appends a JSON string, in which invalid bytes become U+FFFD.
void text_put_json(struct bytes *out, const char *text);
// Appends an integer with a point before its last `decimals` digits. Several times as fast as
// printf.
void text_put_decimal(struct bytes *out, int64_t value, int decimals);

// Case does not matter, in any script, and a C++ name may lack its templates' arguments, as in
// `Store::add` or `Store<…>::add`. hasText() in the viewer's text.ts does the same.
bool text_contains(const char *text, const char *part);

// The columns that printable text takes on a terminal.
size_t text_width(const char *printable);
// The length in bytes of the longest start of the text that fits in `columns`.
size_t text_fitting_length(const char *printable, size_t columns);

// Writes "weft: ", the printable form of the message and a newline to standard error, in one write.
void text_say(const char *format, ...) PRINTF_LIKE(1, 2);
