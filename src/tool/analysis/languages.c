#include "analysis/languages.h"

#include "analysis/patterns.h"

#include <string.h>

static const char *const modules[] = {"*/python",         "*/python[23]", "*/python[23].[0-9]*",
                                      "*/libpython[23]*", "*/lua",        "*/lua5*",
                                      "*/liblua5*",       "*/liblua.so*", "*/liblua-5*",
                                      "*/luajit*",        "*/libluajit*"};
// The last are the trampolines of python -X perf, and Lua's private functions around a call.
static const char *const functions[] = {
    "Py[A-Z_]*", "_Py[A-Z_]*", "lua_*",    "lua[A-Z]_*", "lj_*",   "py::*",     "f_call",
    "f_Ccall",   "ccall",      "precallC", "resume",     "unroll", "auxresume", "finishCcall"};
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

bool trace_has_language(const struct trace *trace, enum trace_language language) {
    for (uint32_t id = trace_last_id(trace, TRACE_MODULES); id; id--)
        if (module_language(trace_module(trace, id)) == language)
            return true;
    return false;
}

bool location_is_interpreters(const struct trace *trace, uint32_t location) {
    const struct trace_module *module =
        trace_module(trace, trace_location(trace, location)->module);
    enum trace_language language = module_language(module);
    size_t count;
    const struct trace_symbol *symbol = trace_symbols(trace, location, &count);
    symbol += count - 1;
    return (language == TRACE_NATIVE || language == TRACE_JIT) &&
           (MATCHES_ANY(module->path, modules) || MATCHES_ANY(symbol->function, functions) ||
            MATCHES_ANY(symbol->file, sources));
}

uint32_t stack_script_line(const struct trace *trace, uint32_t stack) {
    size_t count;
    for (const struct trace_stack *frame = trace_stack(trace, stack); frame->id;
         frame = trace_stack(trace, frame->caller))
        if (language_is_interpreted(location_language(trace, frame->location)))
            return trace_symbols(trace, frame->location, &count)->line;
    return 0;
}
