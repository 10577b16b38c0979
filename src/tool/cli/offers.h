// Which commands and options this system has. Each system's folder provides it.
#pragma once

#include <stdbool.h>

// `option` has no dashes, and is NULL for the command itself. The help leaves out what is not
// offered, but it is still parsed, so that its refusal can say why.
bool system_offers(const char *command, const char *option);
