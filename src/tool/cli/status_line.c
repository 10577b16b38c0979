#include "cli/status_line.h"
#include "os/host.h"

#include <stdio.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

enum { FEWEST_ROWS = 4 };

void status_line_hide(struct status_line *line) {
    if (line->rows)
        fprintf(stderr, SAVE_CURSOR "\033[r\033[%u;1H\033[K" RESTORE_CURSOR, line->rows);
    line->rows = 0;
}

void status_line_show(struct status_line *line, const char *text) {
    struct host_terminal size;
    if (!host_free_terminal(&size)) {
        status_line_hide(line);
        return;
    }
    if (!size.rows || !size.columns)
        size = (struct host_terminal){.rows = 24, .columns = 80};
    if (size.rows != line->rows)
        status_line_hide(line);
    if (size.rows < FEWEST_ROWS)
        return;
    // Frees the last row, scrolling if the cursor is on it, and keeps it out of further scrolling.
    if (!line->rows)
        fprintf(stderr, "\033D\033[A" SAVE_CURSOR "\033[1;%ur" RESTORE_CURSOR, size.rows - 1U);
    line->rows = size.rows;
    fprintf(stderr, SAVE_CURSOR "\033[%u;1H\033[K%.*s" RESTORE_CURSOR, line->rows,
            (int)size.columns - 1, text);
}
