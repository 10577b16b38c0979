// What a Lua script calls through the table `tracy`, and the hook that makes a zone of each call.
#ifndef WEFT_TRACY_LUA_MARKS_HPP
#define WEFT_TRACY_LUA_MARKS_HPP

#include "weft_tracy.h"

#include <string.h>

namespace tracy {
namespace weft_lua {

// The texts are those of `frame`.
inline weft_site site_of(lua_State *lua, lua_Debug &frame) {
    lua_getinfo(lua, "Snl", &frame);
    const char *file = frame.source[0] == '@' ? frame.source + 1 : frame.short_src;
    uint32_t line = frame.currentline > 0 ? static_cast<uint32_t>(frame.currentline) : 0;
    return {0, "", file, frame.name ? frame.name : frame.short_src, line, 0};
}

// There is no caller if the host calls a mark itself.
inline weft_site site_of_caller(lua_State *lua, lua_Debug &frame) {
    return lua_getstack(lua, 1, &frame) ? site_of(lua, frame) : weft_site{0, "", "", "?", 0, 0};
}

inline const char *text_of(lua_State *lua) {
    const char *text = lua_tostring(lua, 1);
    return text ? text : lua_typename(lua, lua_type(lua, 1));
}

template <bool IsNamed, bool HasDepth> int zone_begin(lua_State *lua) {
    if (!WEFT_IS_ACTIVE_)
        return 0;
    lua_Debug frame;
    weft_site site = site_of_caller(lua, frame);
    weft_begin_named(&site, IsNamed ? text_of(lua) : site.function);
    if (TRACY_CALLSTACK > 0 || (HasDepth && lua_tointeger(lua, IsNamed ? 2 : 1) > 0))
        weft_zone_stack();
    return 0;
}

inline int zone_end(lua_State *) {
    WEFT_END();
    return 0;
}

inline int zone_text(lua_State *lua) {
    WEFT_ZONE_TEXT("%s", text_of(lua));
    return 0;
}

inline int zone_name(lua_State *lua) {
    WEFT_ZONE_NAME("%s", text_of(lua));
    return 0;
}

inline int message(lua_State *lua) {
    if (!WEFT_IS_ACTIVE_)
        return 0;
    lua_Debug frame;
    weft_site site = site_of_caller(lua, frame);
    weft_tracy_message_at(&site, text_of(lua));
    return 0;
}

inline int section_enter(lua_State *lua) {
    uint16_t category = static_cast<uint16_t>(lua_tointeger(lua, 2));
    uint32_t id = WEFT_IS_ACTIVE_ ? weft_tracy_section_enter(category, "%s", text_of(lua)) : 0;
    lua_pushinteger(lua, static_cast<lua_Integer>(id));
    return 1;
}

inline int section_leave(lua_State *lua) {
    weft_tracy_section_leave(static_cast<uint32_t>(lua_tointeger(lua, 1)));
    return 0;
}

// Lua tells of no return after an error, a yield or, in most versions, a tail call. So a zone ends
// once its coroutine is seen at its depth again.
class open_calls {
  public:
    enum { MOST = 200 };

    void end_from(const lua_State *lua, int depth) {
        int kept = count_;
        while (kept && calls_[kept - 1].lua != lua)
            kept--;
        if (!kept)
            return;
        while (kept && calls_[kept - 1].lua == lua && calls_[kept - 1].depth >= depth)
            kept--;
        for (; count_ > kept; count_--)
            WEFT_END();
    }

    void begin(lua_State *lua, lua_Debug &frame, int depth) {
        if (count_ == MOST)
            return;
        calls_[count_++] = {lua, depth};
        weft_site site = site_of(lua, frame);
        weft_begin_named(&site, site.function);
    }

  private:
    struct {
        const lua_State *lua;
        int depth;
    } calls_[MOST];
    int count_;
};

// The number of frames, up to open_calls::MOST. Lua walks them for each question.
inline int depth_of(lua_State *lua) {
    lua_Debug frame;
    int least = 0, most = open_calls::MOST;
    while (least < most) {
        int middle = (least + most) / 2;
        if (lua_getstack(lua, middle, &frame))
            least = middle + 1;
        else
            most = middle;
    }
    return least;
}

// A zone around one of these would take the place of the script's.
inline bool acts_on_zones(lua_CFunction function) {
    const lua_CFunction marks[] = {zone_begin<false, false>,
                                   zone_begin<false, true>,
                                   zone_begin<true, false>,
                                   zone_begin<true, true>,
                                   zone_end,
                                   zone_text,
                                   zone_name};
    for (lua_CFunction mark : marks)
        if (function == mark)
            return true;
    return false;
}

inline bool gets_zone(lua_State *lua, lua_Debug &frame) {
    lua_getinfo(lua, "f", &frame);
#if defined(LUAJIT_VERSION) || defined(LUA_JROOT)
    bool is_left_out = lua_iscfunction(lua, -1); // LuaJIT does not tell when it returns
#else
    bool is_left_out = acts_on_zones(lua_tocfunction(lua, -1));
#endif
    lua_pop(lua, 1);
    return !is_left_out;
}

inline void hook(lua_State *lua, lua_Debug *frame) {
    static thread_local open_calls calls;
    if (!WEFT_IS_ACTIVE_ || frame->event == LUA_HOOKLINE || frame->event == LUA_HOOKCOUNT)
        return;
    int depth = depth_of(lua);
    if (depth == open_calls::MOST)
        return;
    bool is_call = frame->event == LUA_HOOKCALL;
#ifdef LUA_HOOKTAILCALL
    is_call = is_call || frame->event == LUA_HOOKTAILCALL;
    if (frame->event == LUA_HOOKTAILCALL && LUA_VERSION_NUM < 504)
        depth--; // the frame that it replaces is still there
#endif
    calls.end_from(lua, depth);
    if (is_call && gets_zone(lua, *frame))
        calls.begin(lua, *frame, depth);
}

} // namespace weft_lua
} // namespace tracy

#endif
