// Command lines as one text, quoted so that a shell would read it back. Release with free().
#pragma once

#include <stddef.h>

char *command_of_arguments(char *const *argv);
// Of arguments that each end with a NUL. One more must follow the last byte.
char *command_of_bytes(const char *arguments, size_t length);
