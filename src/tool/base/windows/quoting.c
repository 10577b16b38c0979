#include "base/command.h"

// Backslashes are doubled only ahead of a quote. See os/windows/command_line.c.
void command_put_quoted(struct bytes *command, const char *argument) {
    if (*argument && !strpbrk(argument, " \t\n\"&|<>^")) {
        bytes_put(command, argument, strlen(argument));
        return;
    }
    bytes_put(command, "\"", 1);
    for (; *argument; argument++) {
        char after = argument[strspn(argument, "\\")];
        if (after == '"' || !after)
            bytes_put(command, "\\", 1);
        bytes_put(command, argument, 1);
    }
    bytes_put(command, "\"", 1);
}
