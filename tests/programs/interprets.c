// interprets TEXT: runs it as SQL, or with -DLUA as Lua, in an engine that is linked in.
#include <stdio.h>

#ifdef LUA
#include <lauxlib.h>
#include <lualib.h>

int main(int argc, char **argv) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    return luaL_dostring(state, argv[argc - 1]);
}
#else
#include <sqlite3.h>

static int print_row(void *context, int count, char **values, char **names) {
    (void)context, (void)names;
    for (int i = 0; i < count; i++)
        puts(values[i]);
    return 0;
}

int main(int argc, char **argv) {
    sqlite3 *database;
    return sqlite3_open(":memory:", &database) ||
           sqlite3_exec(database, argv[argc - 1], print_row, NULL, NULL);
}
#endif
