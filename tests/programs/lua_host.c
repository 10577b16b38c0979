// lua_host SCRIPT SCENE: an engine with Lua inside.
#include "burn.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <unistd.h>

static int host_calls(lua_State *state) {
    burn_ms(100);
    lua_call(state, 0, 0);
    KEEP_FRAME();
    return 0;
}

static int host_sleeps(lua_State *state) {
    (void)state;
    usleep(30000);
    KEEP_FRAME();
    return 0;
}

NOINLINE static void run_coroutine(lua_State *state) {
    lua_State *coroutine = lua_newthread(state);
    lua_getglobal(coroutine, "on_resume");
#if LUA_VERSION_NUM == 501
    lua_resume(coroutine, 0);
#else
    lua_resume(coroutine, state, 0, &(int){0});
#endif
    KEEP_FRAME();
}

static void *run_script(void *context) {
    char **argv = context;
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    lua_register(state, "host_calls", host_calls);
    lua_register(state, "host_sleeps", host_sleeps);
    lua_newtable(state);
    lua_pushstring(state, argv[2]);
    lua_rawseti(state, -2, 1);
    lua_setglobal(state, "arg");
    if (luaL_loadfile(state, argv[1]) != 0)
        return argv;
    lua_call(state, 0, 0);
    run_coroutine(state);
    lua_close(state);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    void *failure = argv;
    if (argc == 3 && pthread_create(&thread, NULL, run_script, argv) == 0)
        pthread_join(thread, &failure);
    return failure != NULL;
}
