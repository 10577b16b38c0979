#include "analysis/languages.h"

#include "analysis/patterns.h"
#include "analysis/stack_walk.h"
#include "base/map.h"
#include "base/memory.h"
#include "patterns/glob.h"

#include <string.h>

static const char module_names[] = "python python[23] python[23].[0-9]* libpython[23]* "
                                   "lua lua5* liblua5* liblua.so* liblua-5* luajit* libluajit*";
// An interpreter that is linked into another module shows by these.
static const char entries[] = "_PyEval_EvalFrame* lua_pcall lua_pcallk lua_call lua_callk "
                              "lua_resume luaV_execute lj_BC_* lj_vm_*";
// The last are Lua's private functions around a call.
static const char *const functions[] = {
    "Py[A-Z_]*", "_Py[A-Z_]*", "lua_*",  "lua[A-Z]_*", "lj_*",      "f_call",     "f_Ccall",
    "ccall",     "precallC",   "resume", "unroll",     "auxresume", "finishCcall"};
static const char *const sources[] = {
    "*/lapi.c",    "*/lauxlib.c", "*/lbaselib.c", "*/lcode.c",   "*/lcorolib.c", "*/ldebug.c",
    "*/ldo.c",     "*/lfunc.c",   "*/lgc.c",      "*/llex.c",    "*/lmathlib.c", "*/lmem.c",
    "*/lobject.c", "*/lparser.c", "*/lstate.c",   "*/lstring.c", "*/lstrlib.c",  "*/ltable.c",
    "*/ltablib.c", "*/ltm.c",     "*/lvm.c",      "*/lj_*.c",    "*/Python/*.c", "*/Objects/*.c"};

enum trace_language module_language(const struct trace_module *module) {
    if (language_is_interpreted(module->language))
        return module->language;
    if (strcmp(module->path, "[generated]") == 0 || strncmp(module->path, "/tmp/perf-", 10) == 0)
        return TRACE_JIT;
    return strncmp(module->path, "[kernel", strlen("[kernel")) == 0 ? TRACE_KERNEL : TRACE_NATIVE;
}

const char *language_name(enum trace_language language) {
    static const char *const names[] = {[TRACE_NATIVE] = "native",
                                        [TRACE_PYTHON] = "python",
                                        [TRACE_LUA] = "lua",
                                        [TRACE_KERNEL] = "kernel",
                                        [TRACE_JIT] = "jit"};
    return names[language];
}

bool trace_has_go(const struct trace *trace) {
    for (uint32_t id = trace_last_id(trace, TRACE_LOCATIONS); id; id--) {
        size_t count;
        const char *function = trace_symbols(trace, id, &count)->function;
        if (strcmp(function, "runtime.goexit") == 0 || strcmp(function, "runtime.mcall") == 0)
            return true;
    }
    return false;
}

bool trace_has_language(const struct trace *trace, enum trace_language language) {
    for (uint32_t id = trace_last_id(trace, TRACE_MODULES); id; id--)
        if (module_language(trace_module(trace, id)) == language)
            return true;
    return false;
}

bool module_is_interpreter(const struct trace_module *module) {
    const char *slash = strrchr(module->path, '/');
    return slash && module_language(module) == TRACE_NATIVE &&
           (glob_list_matches(module_names, slash + 1) || strstr(module->path, "/lib-dynload/"));
}

// An extension may name its functions as the interpreter does, so names count only in its module.
static enum interpreter_part part_in_host(const struct trace_symbol *symbol) {
    if (MATCHES_ANY(symbol->function, functions) || MATCHES_ANY(symbol->file, sources))
        return IS_INTERPRETERS;
    return function_is_nameless(symbol->function) ? MAY_BE_INTERPRETERS : NOT_INTERPRETERS;
}

enum interpreter_part *interpreter_parts_of(const struct trace *trace) {
    size_t last = trace_last_id(trace, TRACE_LOCATIONS);
    enum interpreter_part *parts = memory_zeroed(last + 1, sizeof *parts);
    struct map hosts = {0};
    for (uint32_t id = (uint32_t)last; id; id--)
        if (location_language(trace, id) == TRACE_NATIVE &&
            glob_list_matches(entries, outermost_symbol(trace, id)->function))
            map_put(&hosts, trace_location(trace, id)->module + UINT64_C(1), true);
    for (uint32_t id = (uint32_t)last; id; id--) {
        uint32_t module = trace_location(trace, id)->module;
        const struct trace_symbol *symbol = outermost_symbol(trace, id);
        // LuaJIT's traces and the trampolines of python -X perf add nothing to a script's frames.
        if (module_is_interpreter(trace_module(trace, module)) ||
            (location_language(trace, id) == TRACE_JIT &&
             glob_list_matches("?generated? py::*", symbol->function)))
            parts[id] = IS_INTERPRETERS;
        else if (map_get(&hosts, module + UINT64_C(1)))
            parts[id] = part_in_host(symbol);
    }
    map_free(&hosts);
    return parts;
}

uint32_t stack_script_line(const struct trace *trace, uint32_t stack) {
    size_t count;
    for (const struct trace_stack *frame = trace_stack(trace, stack); frame->id;
         frame = trace_stack(trace, frame->caller))
        if (language_is_interpreted(location_language(trace, frame->location)))
            return trace_symbols(trace, frame->location, &count)->line;
    return 0;
}
