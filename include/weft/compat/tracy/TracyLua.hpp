// Tracy's marks for scripts of Lua 5.1 to 5.4 and LuaJIT. Include Lua's header first.
#ifndef WEFT_TRACY_LUA_HPP
#define WEFT_TRACY_LUA_HPP

#include "Tracy.hpp"
#if WEFT_TRACY_ENABLED_
#include "../common/weft_tracy_lua_marks.hpp"
#else
#include "../common/weft_tracy_lua_text.hpp"
#endif

namespace tracy {

namespace weft_lua {

inline int nothing(lua_State *) {
    return 0;
}

inline int no_section(lua_State *lua) {
    lua_pushinteger(lua, 0);
    return 1;
}

} // namespace weft_lua

// Sets the global table `tracy`.
static inline void LuaRegister(lua_State *lua) {
    using namespace weft_lua;
    const struct {
        const char *name;
        lua_CFunction function;
    } marks[] = {
        {"ZoneBegin", WEFT_TRACY_OR_((zone_begin<false, false>), nothing)},
        {"ZoneBeginN", WEFT_TRACY_OR_((zone_begin<true, false>), nothing)},
        {"ZoneBeginS", WEFT_TRACY_OR_((zone_begin<false, true>), nothing)},
        {"ZoneBeginNS", WEFT_TRACY_OR_((zone_begin<true, true>), nothing)},
        {"ZoneEnd", WEFT_TRACY_OR_(zone_end, nothing)},
        {"ZoneText", WEFT_TRACY_OR_(zone_text, nothing)},
        {"ZoneName", WEFT_TRACY_OR_(zone_name, nothing)},
        {"Message", WEFT_TRACY_OR_(message, nothing)},
        {"SectionEnter", WEFT_TRACY_OR_(section_enter, no_section)},
        {"SectionLeave", WEFT_TRACY_OR_(section_leave, nothing)},
    };
    lua_newtable(lua);
    for (const auto &mark : marks) {
        lua_pushcfunction(lua, mark.function);
        lua_setfield(lua, -2, mark.name);
    }
    lua_setglobal(lua, "tracy");
}

#if WEFT_TRACY_ENABLED_
static inline void LuaRemove(char *) {}

// For lua_sethook, with LUA_MASKCALL and LUA_MASKRET.
static inline void LuaHook(lua_State *lua, lua_Debug *frame) {
    weft_lua::hook(lua, frame);
}
#else
static inline void LuaRemove(char *script) {
    weft_lua::blank_calls(script);
}

static inline void LuaHook(lua_State *, lua_Debug *) {}
#endif

} // namespace tracy

#endif
