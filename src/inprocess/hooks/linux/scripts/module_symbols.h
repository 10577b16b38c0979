// The symbols by which a loaded module shows that it holds an interpreter.
#pragma once

#include "hooks/linux/scripts/reader.h"

#include <link.h>

// clang-format off
#define INTERPRETER_SYMBOLS(NAME) \
    NAME(PyGILState_GetThisThreadState) NAME(Py_Version) NAME(PyCode_Type) NAME(_PyRuntime) \
    NAME(Py_IsFinalizing) NAME(_Py_IsFinalizing) NAME(_Py_DecRefShared) \
    NAME(lua_call) NAME(lua_callk) NAME(lua_pcall) NAME(lua_pcallk) NAME(lua_cpcall) \
    NAME(lua_resume) NAME(lua_ident) NAME(lua_rotate) NAME(lua_newuserdatauv) NAME(luaV_execute) \
    NAME(lua_pushexternalstring) NAME(luaJIT_setmode) NAME(luaJIT_profile_start) NAME(lj_vm_call)
// clang-format on

// Each is empty if the module lacks it.
#define SYMBOL_MEMBER(name) struct code_range name;
struct module_symbols {
    INTERPRETER_SYMBOLS(SYMBOL_MEMBER)
};

// Looks among the module's exports, and in the symbol table of its file. False if it has none of
// them.
bool module_symbols_find(const struct link_map *module, struct module_symbols *symbols);
