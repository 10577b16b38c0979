#include "base/command.h"

static void put_argument(struct bytes *command, const char *argument) {
    if (command->count)
        bytes_put(command, " ", 1);
    command_put_quoted(command, argument);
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
