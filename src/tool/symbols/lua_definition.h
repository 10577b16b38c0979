#pragma once

// The name that a line of Lua gives to a function, as in `function Player:move(x)` or
// `on_hit = function()`, to be freed. NULL unless the line defines exactly one, and names it.
char *lua_defined_name(const char *line);
