#include "record/tasks/command.h"

#include "base/bytes.h"

static void put_argument(struct bytes *command, const char *argument) {
    if (command->count)
        bytes_put(command, " ", 1);
    bool is_plain = *argument && !strpbrk(argument, " \t\n\"'\\$`|&;<>()*?[]{}#~!");
    if (!is_plain)
        bytes_put(command, "'", 1);
    for (; *argument; argument++)
        bytes_put(command, *argument == '\'' ? "'\\''" : argument, *argument == '\'' ? 4 : 1);
    if (!is_plain)
        bytes_put(command, "'", 1);
}

static char *finish(struct bytes *command) {
    bytes_put_string(command, "");
    return (char *)command->items;
}

char *command_of_arguments(char *const *argv) {
    struct bytes command = {0};
    for (; *argv; argv++)
        put_argument(&command, *argv);
    return finish(&command);
}

char *command_of_bytes(const char *arguments, size_t length) {
    struct bytes command = {0};
    for (size_t at = 0; at < length; at += strlen(arguments + at) + 1)
        put_argument(&command, arguments + at);
    return finish(&command);
}
