#include "output/terminal.h"

#include "base/units.h"
#include "os/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 20 };

static size_t choose_width(uint32_t measured) {
    if (measured)
        return measured < LEAST_WIDTH ? LEAST_WIDTH : measured;
    const char *columns = getenv("COLUMNS");
    int64_t width;
    struct error ignored;
    bool is_set = columns && parse_integer(columns, LEAST_WIDTH, UINT16_MAX, &width, &ignored);
    return is_set ? (size_t)width : USUAL_WIDTH;
}

struct terminal terminal_detect(void) {
    struct host_terminal screen;
    if (!host_output_terminal(&screen))
        return (struct terminal){0};
    const char *no_color = getenv("NO_COLOR"), *kind = getenv("TERM");
    bool is_plain = (no_color && *no_color) || (kind && strcmp(kind, "dumb") == 0);
    return (struct terminal){.width = choose_width(screen.columns), .has_color = !is_plain};
}

const char *color_of_tone(enum tone tone) {
    static const char *const colors[] = {
        [TONE_STRONG] = "1", [TONE_FAINT] = "2", [TONE_WARNING] = "33", [TONE_ALARM] = "1;31"};
    return colors[tone];
}

void terminal_put(const struct terminal *terminal, const char *color, const char *printable,
                  size_t length) {
    bool colored = color && length && terminal->has_color;
    if (colored)
        printf("\033[%sm", color);
    fwrite(printable, 1, length, stdout);
    if (colored)
        fputs("\033[0m", stdout);
}

void terminal_put_blanks(size_t count) {
    while (count--)
        putchar(' ');
}
