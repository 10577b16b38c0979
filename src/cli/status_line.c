#include "cli/status_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

enum { FEWEST_ROWS = 4 };

// An editor or a shell turns line mode off, and counts on the whole screen.
static bool terminal_is_free(void) {
    const char *kind = getenv("TERM");
    struct termios modes;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return !(kind && strcmp(kind, "dumb") == 0) && tcgetattr(STDERR_FILENO, &modes) == 0 &&
           modes.c_lflag & ICANON && (foreground == getpgrp() || foreground <= 0);
}

void status_line_hide(struct status_line *line) {
    if (line->rows)
        fprintf(stderr, SAVE_CURSOR "\033[r\033[%u;1H\033[K" RESTORE_CURSOR, line->rows);
    line->rows = 0;
}

void status_line_show(struct status_line *line, const char *text) {
    struct winsize size;
    if (!terminal_is_free() || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) {
        status_line_hide(line);
        return;
    }
    if (!size.ws_row || !size.ws_col)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    if (size.ws_row != line->rows)
        status_line_hide(line);
    if (size.ws_row < FEWEST_ROWS)
        return;
    // Frees the last row, scrolling if the cursor is on it, and keeps it out of further scrolling.
    if (!line->rows)
        fprintf(stderr, "\033D\033[A" SAVE_CURSOR "\033[1;%ur" RESTORE_CURSOR, size.ws_row - 1U);
    line->rows = size.ws_row;
    fprintf(stderr, SAVE_CURSOR "\033[%u;1H\033[K%.*s" RESTORE_CURSOR, line->rows, size.ws_col - 1,
            text);
}
