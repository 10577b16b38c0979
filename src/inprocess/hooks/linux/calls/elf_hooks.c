#include "hooks/linux/calls/elf_hooks.h"

#include "hooks/calls/gl.h"
#include "hooks/calls/timer_queries.h"
#include "hooks/linux/calls/own_addresses.h"

// Where one of weft's other hooks stands in front, the library behind it.
static const struct loaded *callee_at(uint64_t function, struct reference wanted) {
    const struct loaded *module = loaded_module_at(function);
    return module && module->is_wefts ? loaded_definer(wanted) : module;
}

struct hook *hook_for_call(struct reference wanted, const struct loaded *caller, uint64_t *entry) {
    const char *name = wanted.name;
    const struct loaded *callee = callee_at(*entry, wanted);
    if (callee == caller)
        callee = loaded_definer(wanted);
    struct verdict verdict = rules_judge(name, caller, callee);
    if (!verdict.is_recorded && !verdict.role)
        return NULL;
    struct hook *hook =
        hook_find_or_add(&(struct hook){.key = (uintptr_t)entry, .name = name}, &verdict);
    if (hook)
        hook->target = *entry;
    return hook;
}

uint64_t hook_for_pointer(struct reference wanted, uint64_t function) {
    const char *name = wanted.name;
    const struct loaded *callee = hook_of_stub(function) ? NULL : callee_at(function, wanted);
    // The executable has the addresses of its functions, and of its PLT entries, in its code.
    const ElfW(Sym) *symbol =
        callee && !callee->is_program ? loaded_function(callee, wanted) : NULL;
    if (!symbol)
        return function;
    struct verdict verdict = rules_judge(name, NULL, callee);
    if (verdict.is_recorded && !verdict.is_gl && function == callee->bias + symbol->st_value &&
        own_addresses_include(callee, function)) {
        hook_note_about("calls of ", name,
                        " through a pointer are not recorded: its library may compare that "
                        "pointer with its own");
        return function;
    }
    const ElfW(Phdr) *code = loaded_code(callee);
    return hook_replacement(
        (struct hook){.target = function,
                      .name = name,
                      .own_start = code ? callee->bias + code->p_vaddr : 0,
                      .own_size = code && !verdict.role ? (uint32_t)code->p_memsz : 0},
        &verdict);
}

static void replace_gl_function(void *context) {
    struct hook *wanted = context;
    struct verdict verdict = rules_judge(wanted->name, NULL, NULL);
    const struct loaded *module = loaded_module_at(wanted->target);
    // Some drivers look the name up as dlsym would, and find the program's own function.
    if (verdict.is_gl && !(module && module->is_program))
        wanted->target = hook_replacement(*wanted, &verdict);
}

static uint64_t hook_for_lookup(void (*replace)(void *), const char *name, uint64_t function) {
    struct hook wanted = {.target = function, .name = name};
    if (name && function && !hook_of_stub(function))
        loaded_hold(replace, &wanted);
    return wanted.target;
}

uint64_t hook_for_gl_pointer(const char *name, uint64_t function) {
    return hook_for_lookup(replace_gl_function, name, function);
}

static void replace_vulkan_function(void *context) {
    struct hook *wanted = context;
    struct verdict verdict = rules_judge_vulkan(wanted->name);
    wanted->target = hook_replacement(*wanted, &verdict);
}

uint64_t hook_for_vulkan_pointer(const char *name, uint64_t function) {
    return hook_for_lookup(replace_vulkan_function, name, function);
}

static void find_in_gl_libraries(void *context) {
    struct hook *wanted = context;
    const struct loaded *module;
    for (size_t i = 0; !wanted->target && (module = loaded_module(i)); i++)
        wanted->target = module->is_gl ? loaded_export(module, wanted->name) : 0;
}

gl_lookup *gl_find_lookup(bool is_egl) {
    struct hook wanted = {.name = is_egl ? "eglGetProcAddress" : "glXGetProcAddressARB"};
    loaded_hold(find_in_gl_libraries, &wanted);
    return (gl_lookup *)wanted.target;
}

uint64_t gl_window_of(const struct hook *swap, const uint64_t *arguments) {
    (void)swap;
    return arguments[1];
}
