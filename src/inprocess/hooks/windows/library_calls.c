// Which imports lead to a stub, for --calls and --gl.
#include "hooks/calls/hook_table.h"
#include "hooks/calls/user_rules.h"
#include "hooks/windows/replacements.h"
#include "patterns/glob.h"

#include <windows.h>

// They return twice or on another stack, do not follow the calling convention, or would show the
// program a stub's frame.
#define UNTOUCHED                                                                                  \
    "setjmp* _setjmp* __intrinsic_setjmp* *chkstk* _alloca_probe* SwitchToFiber RtlCapture* "      \
    "RtlRestoreContext RtlUnwind* RtlVirtualUnwind RtlLookupFunctionEntry RtlRaiseException "      \
    "RaiseException __C_specific_handler* __CxxFrameHandler* __GSHandlerCheck* _Unwind_* "         \
    "__gxx_personality_* __gcc_personality_* _GCC_specific_handler __emutls_* __cyg_profile_* "    \
    "weft_* ___tracy_* GetProcAddress ResolveDelayLoadedAPI NtCreateUserProcess"
#define SYSTEM_LIBRARIES "ucrtbase.dll msvcrt.dll ntdll.dll kernel32.dll kernelbase.dll"

// Sorted. Arguments that are not always passed are left out.
static const char *const entries[] = {
    "CloseHandle i,p handle",
    "CreateFileA p,s path,x access,x sharing,p security,u creation,x flags",
    "CreateFileW p,p path,x access,x sharing,p security,u creation,x flags",
    "FlushFileBuffers i,p file",
    "HeapAlloc p,p heap,x flags,z size",
    "HeapFree i,p heap,x flags,p block",
    "LoadLibraryA p,s name",
    "ReadFile i,p file,p buffer,u size",
    "SetEvent i,p event",
    "Sleep v,u milliseconds",
    "VirtualAlloc p,p address,z size,x type,x protection",
    "VirtualFree i,p address,z size,x type",
    "WaitForMultipleObjects u,u count,p handles,i all,u milliseconds",
    "WaitForSingleObject u,p handle,u milliseconds",
    "WriteFile i,p file,p buffer,u size",
    "calloc p,z count,z size",
    "fclose i,p stream",
    "fopen p,s path,s mode",
    "fread z,p buffer,z size,z count,p stream",
    "free v,p block",
    "fwrite z,p buffer,z size,z count,p stream",
    "getenv s,s name",
    "malloc p,z size",
    "memcpy p,p to,p from,z size",
    "realloc p,p block,z size",
    "strcmp i,s first,s second",
    "strlen z,s text",
};
static const struct signatures system_signatures = {entries, ARRAYSIZE(entries)};

// One for each address: in another GL context, the same name may lead elsewhere.
uint64_t stub_for(const char *name, uint64_t function, const struct verdict *verdict) {
    static SRWLOCK lock;
    AcquireSRWLockExclusive(&lock);
    uint64_t stub = hook_replacement((struct hook){.target = function, .name = name}, verdict);
    ReleaseSRWLockExclusive(&lock);
    return stub;
}

// A module may export variables too.
static bool is_code(const struct loaded *module, uint64_t address) {
    struct pe_section section;
    return pe_section_at(&module->image, (uint32_t)(address - (uintptr_t)module->image.bytes),
                         &section) &&
           section.flags & PE_SECTION_EXECUTABLE;
}

uint64_t call_replacement(const struct import *import, uint64_t target) {
    const char *name = import->name;
    bool has_gl_name = gl_rules_want(name);
    struct loaded callee;
    if ((!has_gl_name && !user_rules_name(name)) || import->caller->is_kernel ||
        (has_gl_name && import->caller->is_gl) || !loaded_at(import->function, &callee) ||
        !is_code(&callee, import->function))
        return target;
    char forwarder[LOADED_NAME_BYTES];
    loaded_spell_name(forwarder, import->library);
    struct call_ends ends = {name, import->caller->name, callee.name, forwarder};
    if (glob_list_matches(UNTOUCHED, name)) {
        user_rules_note_unhookable(ends);
        return target;
    }
    struct verdict verdict = {0};
    if (has_gl_name && callee.is_gl)
        verdict = gl_rules_judge(name);
    else
        verdict.signature = find_signature(
            glob_list_matches(SYSTEM_LIBRARIES, callee.name) ? &system_signatures : &gl_signatures,
            name);
    user_rules_apply(&verdict, ends);
    return stub_for(name, target, &verdict);
}

void library_calls_start(void) {
    calls_take_request();
    for (struct wire_call_rule *rule = calls.request.rules;
         rule < calls.request.rules + calls.request.rule_count; rule++) {
        to_lower_case(rule->caller);
        to_lower_case(rule->callee);
    }
}
