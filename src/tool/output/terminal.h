// What standard output can show.
#pragma once

#include "output/document.h"

struct terminal {
    size_t width; // 0 if the output is no terminal, and lines may be of any length
    bool has_color;
    struct bytes *held; // if not NULL, what is put goes there instead
};

struct terminal terminal_detect(void);

// The parameters of an SGR escape sequence, or NULL for plain text.
const char *color_of_tone(enum tone tone);
#define COLOR_OF_BARS "36"

void terminal_put(const struct terminal *terminal, const char *color, const char *printable,
                  size_t length);
void terminal_put_blanks(const struct terminal *terminal, size_t count);
void terminal_end_line(const struct terminal *terminal);
