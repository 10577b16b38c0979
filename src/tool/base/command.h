// Command lines as one text, quoted so that a shell would read it back. Release with free().
#pragma once

#include "base/bytes.h"

char *command_of_arguments(char *const *argv);
// Of arguments that each end with a NUL. One more must follow the last byte.
char *command_of_bytes(const char *arguments, size_t length);
// One argument, as this system's shell would need it. The system's folder provides it.
void command_put_quoted(struct bytes *command, const char *argument);
