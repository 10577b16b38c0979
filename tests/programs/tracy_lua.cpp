// tracy_lua SCRIPT [hook]: prints a script as LuaRemove leaves it, and runs that.
#include <lua.hpp>

#include <tracy/TracyLua.hpp>

#include <cstdio>

int main(int argc, char **argv) {
    static char text[4096], name[4096];
    FILE *file = std::fopen(argv[1], "r");
    size_t size = std::fread(text, 1, sizeof text - 1, file);
    std::fclose(file);
    tracy::LuaRemove(text);
    std::fputs(text, stdout);

    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    tracy::LuaRegister(lua);
    if (argc > 2)
        lua_sethook(lua, tracy::LuaHook, LUA_MASKCALL | LUA_MASKRET, 0);
    std::snprintf(name, sizeof name, "@%s", argv[1]);
    bool has_failed = luaL_loadbuffer(lua, text, size, name) || lua_pcall(lua, 0, 0, 0);
    if (has_failed)
        std::fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return has_failed;
}
