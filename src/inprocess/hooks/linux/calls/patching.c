#include "hooks/linux/calls/patching.h"

#include "hooks/calls/gl.h"
#include "hooks/linux/calls/elf_hooks.h"
#include "hooks/linux/calls/landing_rules.h"
#include "hooks/linux/calls/loader_calls.h"
#include "hooks/linux/calls/own_addresses.h"
#include "hooks/linux/calls/probes.h"
#include "machine_code.h"

static bool has_started;

static void write_or_say(const struct loaded *module, void *place, uint64_t value,
                         bool *is_written) {
    if (*is_written && !(*is_written = loaded_write(module, place, value)))
        hook_note_about("calls from ", module->name,
                        " are not recorded: its tables cannot be made writable");
}

// An entry that is not bound yet leads to the loader. That would bind it over our stub, so the
// relocation is moved to the hook's target: the loader finds the function just when and as it
// would.
static void patch_call(const struct loaded *module, ElfW(Rela) * relocation) {
    uint64_t *entry = (uint64_t *)(module->bias + relocation->r_offset);
    bool is_moved = (uintptr_t)entry - (uintptr_t)calls_hooks < sizeof calls_hooks;
    struct hook *hook = is_moved || hook_of_stub(*entry)
                            ? NULL
                            : hook_for_call(loaded_reference(module, relocation), module, entry);
    bool is_written = hook;
    if (hook && loaded_module_at(hook->target) == module)
        write_or_say(module, &relocation->r_offset, (uintptr_t)&hook->target - module->bias,
                     &is_written);
    write_or_say(module, entry, hook ? stub_of(hook) : 0, &is_written);
}

static void patch_pointer(const struct loaded *module, const ElfW(Rela) * relocation) {
    uint64_t *place = (uint64_t *)(module->bias + relocation->r_offset);
    if (relocation->r_addend || (uintptr_t)place % sizeof *place)
        return;
    uint64_t function = *place;
    uint64_t replacement = hook_for_pointer(loaded_reference(module, relocation), function);
    write_or_say(module, place, replacement, &(bool){replacement != function});
}

// The executable's copy of a library's variable has that variable's pointers.
static void patch_copy(const struct loaded *program, const ElfW(Rela) * relocation) {
    const ElfW(Sym) *copied = &program->symbols[ELF64_R_SYM(relocation->r_info)], *symbol = NULL;
    const struct loaded *module;
    for (size_t i = 1; !symbol && (module = loaded_module(i)); i++)
        symbol = loaded_symbol(module, loaded_reference(program, relocation));
    if (!symbol || (symbol->st_value | relocation->r_offset) % sizeof(uint64_t))
        return;
    const uint64_t *original = (const uint64_t *)(module->bias + symbol->st_value);
    uint64_t *copy = (uint64_t *)(program->bias + relocation->r_offset);
    uint64_t size = symbol->st_size < copied->st_size ? symbol->st_size : copied->st_size;
    for (size_t i = 0; i < size / sizeof *copy; i++) {
        const struct hook *hook = hook_of_stub(original[i]);
        write_or_say(program, &copy[i], original[i], &(bool){hook && hook->target == copy[i]});
    }
}

static void patch_copies(const struct loaded *program) {
    for (const ElfW(Rela) *relocation = program->data.first; relocation < program->data.end;
         relocation++)
        if (ELF64_R_TYPE(relocation->r_info) == ARCH_RELOCATION_COPY)
            patch_copy(program, relocation);
}

static void patch(const struct loaded *module, struct relocations relocations) {
    for (ElfW(Rela) *relocation = relocations.first; relocation < relocations.end; relocation++) {
        const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(relocation->r_info)];
        const char *name = module->strings + symbol->st_name;
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        // A module's calls of its own functions cross no boundary.
        if (type == ARCH_RELOCATION_CALL && symbol->st_shndx == SHN_UNDEF && rules_may_want(name))
            patch_call(module, relocation);
        if ((type == ARCH_RELOCATION_GOT || type == ARCH_RELOCATION_POINTER) &&
            ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT && rules_may_want(name))
            patch_pointer(module, relocation);
    }
}

// Another thread may be in the middle of loading a module. It can be found by address only after.
static bool is_relocated(const struct loaded *module) {
    return weft_hook_find_module(module->start, &(struct os_module){0});
}

static void patch_new_modules(void *unused) {
    (void)unused;
    // The list starts over when a library was unloaded.
    bool starts_over = !loaded_module(0)->is_patched;
    if (starts_over)
        own_addresses_forget();
    struct loaded *module;
    for (size_t i = 0; (module = loaded_module(i)); i++) {
        if (module->is_patched || !is_relocated(module))
            continue;
        module->is_patched = true;
        if (!module->is_wefts && module->symbols) {
            patch(module, module->calls);
            patch(module, module->data);
            if (calls.request.flags & WIRE_CALLS_PROBES)
                probes_put_into(module);
        }
    }
    if (starts_over)
        patch_copies(loaded_module(0));
}

static bool start(void) {
    const struct wire_settings *settings = weft_hook_settings();
    if (!settings || !settings->version)
        return false;
    arch_trampolines_start();
    landing_rules_fit();
    calls_take_request();
    calls.before_loader = loader_calls_prepare;
    calls.before_gl = gl_before;
    calls.after_gl = gl_after;
    weft_hook_find_module((uintptr_t)weft_hook_record, &calls.core);
    weft_hook_find_module((uintptr_t)start, &calls.self);
    return true;
}

// Also a constructor, since a program that is built for gprof has a __gmon_start__ of its own.
__attribute__((constructor)) static void see_new_modules(void) {
    if (has_started || (has_started = start()))
        loaded_hold(patch_new_modules, NULL);
}

// The core's passes each call on: see scripts/interpreters.c.
HOOK void __gmon_start__(void);

void __gmon_start__(void) {
    see_new_modules();
}

struct lookup {
    struct reference wanted;
    uint64_t caller, function;
    const void *exit;
    bool is_drivers;
};

static void find_exit(void *context) {
    struct lookup *lookup = context;
    const struct loaded *module = loaded_module_at(lookup->caller);
    // The loader takes a caller in no module for the executable.
    module = module ? module : loaded_module(0);
    const ElfW(Phdr) *code = loaded_code(module);
    lookup->is_drivers = module->is_gl;
    lookup->exit =
        code ? arch_find_return((const void *)(module->bias + code->p_vaddr), code->p_filesz)
             : NULL;
}

static void replace_function(void *context) {
    struct lookup *lookup = context;
    lookup->function = hook_for_pointer(lookup->wanted, lookup->function);
}

// RTLD_NEXT and RTLD_DEFAULT depend on the module that the return address lies in.
static void *look_up(void *handle, const char *name, const char *version, uint64_t real,
                     const void *exit) {
    struct lookup lookup = {.wanted = {name, version}};
    lookup.function = (uintptr_t)(exit ? arch_call_through(handle, name, version, real, exit)
                                       : ((void *(*)(void *, const char *, const char *))real)(
                                             handle, name, version));
    if (lookup.function)
        loaded_hold(replace_function, &lookup);
    return (void *)lookup.function;
}

void patching_see_lookup(void *context) {
    struct hooked_call *hooked_call = context;
    uint64_t *arguments = hooked_call->call->integers;
    struct lookup lookup = {.wanted.name = (const char *)arguments[1],
                            .caller = hooked_call->call->return_address};
    // For libraries without the usual start-up code.
    loaded_hold(patch_new_modules, NULL);
    if (!lookup.wanted.name || !rules_may_want(lookup.wanted.name))
        return;
    loaded_hold(find_exit, &lookup);
    bool needs_exit = (void *)arguments[0] == RTLD_NEXT || (void *)arguments[0] == RTLD_DEFAULT;
    if (lookup.is_drivers || (needs_exit && !lookup.exit))
        return;
    if (strcmp(hooked_call->hook->name, "dlvsym") != 0)
        arguments[2] = 0;
    arguments[3] = hooked_call->target;
    arguments[4] = needs_exit ? (uintptr_t)lookup.exit : 0;
    hooked_call->target = (uintptr_t)look_up;
}
