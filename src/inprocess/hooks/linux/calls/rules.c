#include "hooks/linux/calls/rules.h"

#include "hooks/calls/user_rules.h"
#include "hooks/linux/calls/probes.h"
#include "patterns/gl_names.h"

// They return twice or on another stack, do not follow the calling convention, or would show the
// program a trampoline. The last would only put all of the main thread's calls inside one.
#define UNTOUCHED                                                                                     \
    "setjmp _setjmp sigsetjmp __sigsetjmp vfork __vfork clone __clone getcontext setcontext "         \
    "swapcontext makecontext backtrace _Unwind_* unw_* _U*_getcontext __tls_get_addr mcount _mcount " \
    "__fentry__ __morestack* __cyg_profile_* __gmon_start__ __sanitizer_* __?san_* __?*san_handle_* " \
    "weft_* dl_iterate_phdr __libc_start_main"

static const struct role_of_names loader_roles[] = {
    {ROLE_LOOKUP, "dlsym dlvsym"},
    {ROLE_KNOWS_CALLER, "dlopen dlmopen"},
    {ROLE_DESCRIBE, "dladdr dladdr1"},
    {ROLE_CATCH, "__cxa_begin_catch"},
    {ROLE_VULKAN_LOOKUP, "vkGetInstanceProcAddr vkGetDeviceProcAddr"},
    {ROLE_NONE, "*"},
};

// Most names fail at the first letter, which saves the search.
static enum role loader_role(const char *name) {
    return name[0] == 'd' || name[0] == 'v' || (name[0] == '_' && name[1] == '_')
               ? role_in(loader_roles, name)
               : ROLE_NONE;
}

bool rules_may_want(const char *name) {
    return gl_rules_want(name) || loader_role(name) || user_rules_name(name);
}

// A program's own function of a GL name is not GL: the call that it passes on is.
static bool implements_gl(const struct loaded *module) {
    return module && (module->is_gl ||
                      (loaded_export(module, "eglInitialize") && loaded_export(module, "glClear")));
}

struct verdict rules_judge_vulkan(const char *name) {
    struct verdict verdict = {.is_recorded = calls.request.flags & WIRE_CALLS_VULKAN,
                              .signature = find_signature(&gl_signatures, name)};
    if (loader_role(name))
        return (struct verdict){.role = loader_role(name)};
    user_rules_apply(&verdict, (struct call_ends){name, .callee = "libvulkan.so.1"});
    verdict.checks_caller = false;
    return verdict;
}

// With --vulkan the layer has all that needs an instance. Without it the loader's lookups are
// watched, but not those of the layers and drivers behind it.
static bool is_left_to_others(const char *name, const struct loaded *callee) {
    bool is_loaders = callee && glob_list_matches(VULKAN_LOADER, callee->name);
    if (is_loaders && calls.request.flags & WIRE_CALLS_VULKAN)
        return strncmp(name, "vkEnumerateInstance", strlen("vkEnumerateInstance")) != 0;
    return loader_role(name) == ROLE_VULKAN_LOOKUP && (!is_loaders || !calls.request.rule_count);
}

struct verdict rules_judge(const char *name, const struct loaded *caller,
                           const struct loaded *callee) {
    if (name[0] == 'v' && name[1] == 'k' && is_left_to_others(name, callee))
        return (struct verdict){0};
    struct verdict verdict = {.role = loader_role(name)};
    struct call_ends ends = {name, caller ? caller->name : NULL,
                             .callee = callee ? callee->name : ""};
    if ((verdict.role && verdict.role != ROLE_CATCH) || glob_list_matches(UNTOUCHED, name)) {
        user_rules_note_unhookable(ends);
        return verdict;
    }
    bool has_gl_name = gl_rules_want(name);
    if (has_gl_name && implements_gl(caller))
        return (struct verdict){0};
    if (has_gl_name && (!callee || implements_gl(callee)))
        verdict = gl_rules_judge(name);
    else
        verdict.signature = find_signature(&gl_signatures, name);
    bool is_libcs =
        callee && glob_list_matches("libc.so* libm.so* libpthread.so* ld-*", callee->name);
    if (!verdict.signature && is_libcs)
        verdict.signature = find_signature(&libc_signatures, name);
    user_rules_apply(&verdict, ends);
    if (verdict.is_recorded && !verdict.signature && !verdict.is_gl && callee && !is_libcs)
        verdict.signature = probes_find_signature(callee, name);
    return verdict;
}

bool admits_caller(const struct hook *hook, const struct arch_call *call) {
    struct verdict verdict = {.is_recorded = hook->is_gl};
    user_rules_apply(&verdict,
                     (struct call_ends){hook->name, loaded_name_at(caller_of(call->return_address)),
                                        .callee = loaded_name_at(hook->own_start ? hook->own_start
                                                                                 : hook->target)});
    return verdict.is_recorded;
}
