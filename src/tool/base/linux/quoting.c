#include "base/command.h"

void command_put_quoted(struct bytes *command, const char *argument) {
    bool is_plain = *argument && !strpbrk(argument, " \t\n\"'\\$`|&;<>()*?[]{}#~!");
    if (!is_plain)
        bytes_put(command, "'", 1);
    for (; *argument; argument++)
        bytes_put(command, *argument == '\'' ? "'\\''" : argument, *argument == '\'' ? 4 : 1);
    if (!is_plain)
        bytes_put(command, "'", 1);
}
