#include "output/terminal.h"

#include "base/bytes.h"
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

static void put(const struct terminal *terminal, const char *text, size_t length) {
    if (terminal->held)
        bytes_put(terminal->held, text, length);
    else
        fwrite(text, 1, length, stdout);
}

void terminal_put(const struct terminal *terminal, const char *color, const char *printable,
                  size_t length) {
    bool colored = color && length && terminal->has_color;
    char start[16];
    if (colored)
        put(terminal, start, (size_t)snprintf(start, sizeof start, "\033[%sm", color));
    put(terminal, printable, length);
    if (colored)
        put(terminal, "\033[0m", strlen("\033[0m"));
}

void terminal_put_blanks(const struct terminal *terminal, size_t count) {
    static const char blanks[] = "                ";
    for (size_t part; count; count -= part)
        put(terminal, blanks, part = count < strlen(blanks) ? count : strlen(blanks));
}

void terminal_end_line(const struct terminal *terminal) {
    put(terminal, "\n", 1);
}
