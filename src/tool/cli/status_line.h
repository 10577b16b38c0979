// A live line at the bottom of the terminal, below whatever the program prints.
#pragma once

#include <stdbool.h>

struct status_line {
    unsigned rows; // of the terminal when the line was set up; 0 while it is not shown
};

// Does nothing unless standard error is a terminal that the program has not taken over.
void status_line_show(struct status_line *line, const char *text);
void status_line_hide(struct status_line *line);
