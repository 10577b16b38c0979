#pragma once

#include <stdbool.h>

// The name that a line of Lua gives to a function, as in `function Player:move(x)` or
// `on_hit = function()`, to be freed. NULL unless the line defines exactly one, and names it.
char *lua_defined_name(const char *line);
// Whether the line's first function is written in a list of arguments.
bool lua_defines_argument(const char *line);
