#include "hooks/windows/imports.h"

#include "hooks/calls/hook_table.h"
#include "hooks/windows/replacements.h"
#include "os/windows/module_changes.h"

// In words of the descriptor of a delayed import, which MinGW's headers lack.
enum { DELAYED_NAME = 1, DELAYED_THUNKS = 3, DELAYED_NAMES = 4, DELAYED_WORDS = 8 };

enum { MOST_HOOKS = 256 }; // far more than there are, stubs apart

typedef void *resolver(void *module, const uint32_t *descriptor, void *dll_hook, void *system_hook,
                       uint64_t *thunk, ULONG flags);

static __typeof__(GetProcAddress) *next_get_proc_address;
static resolver *next_resolve_delayed;
static SRWLOCK protection_lock;

static uint64_t replacement(struct import import);

// Without the lock, a thread could take another's passing protection for the page's own.
static bool write_entry(uint64_t *entry, uint64_t value) {
    AcquireSRWLockExclusive(&protection_lock);
    MEMORY_BASIC_INFORMATION region = {0};
    VirtualQuery(entry, &region, sizeof region);
    bool is_code = region.Protect & (PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE |
                                     PAGE_EXECUTE_WRITECOPY);
    DWORD before;
    bool is_writable = VirtualProtect(entry, sizeof *entry,
                                      is_code ? PAGE_EXECUTE_READWRITE : PAGE_READWRITE, &before);
    if (is_writable) {
        __atomic_store_n(entry, value, __ATOMIC_RELEASE);
        VirtualProtect(entry, sizeof *entry, before, &before);
    }
    ReleaseSRWLockExclusive(&protection_lock);
    return is_writable;
}

// NULL for an import by number, and where the loader has written over the only table of names.
static const char *imported_name(const struct pe_image *image, uint32_t names, uint32_t offset) {
    const void *entry = names ? pe_bytes_at(image, names + offset, sizeof(uint64_t)) : NULL;
    return entry && !IMAGE_SNAP_BY_ORDINAL64(pe_u64(entry))
               ? pe_string_at(image, pe_u32(entry) + offsetof(IMAGE_IMPORT_BY_NAME, Name))
               : NULL;
}

// A delayed import that is not bound yet leads into the module itself.
static void patch_table(const struct loaded *module, uint32_t library, uint32_t thunks,
                        uint32_t names) {
    for (uint32_t offset = 0;; offset += sizeof(uint64_t)) {
        uint64_t *entry = (uint64_t *)pe_bytes_at(&module->image, thunks + offset, sizeof *entry);
        if (!entry || !*entry)
            return;
        uint64_t function = *entry;
        if (loaded_holds(module, function))
            continue;
        uint64_t hook =
            replacement((struct import){module, imported_name(&module->image, names, offset),
                                        function, pe_string_at(&module->image, library)});
        if (hook != function && !write_entry(entry, hook))
            hook_note_about("calls from ", *module->name ? module->name : "a program",
                            " are not recorded: its imports cannot be made writable");
    }
}

static void patch(const struct loaded *module) {
    const struct pe_image *image = &module->image;
    const IMAGE_IMPORT_DESCRIPTOR *bound;
    for (uint32_t at = pe_directory(image, PE_IMPORTS).rva;
         at && (bound = pe_bytes_at(image, at, sizeof *bound)) && bound->Name && bound->FirstThunk;
         at += sizeof *bound)
        patch_table(module, bound->Name, bound->FirstThunk, bound->OriginalFirstThunk);
    const uint32_t *delayed;
    for (uint32_t at = pe_directory(image, PE_DELAYED_IMPORTS).rva;
         at && (delayed = pe_bytes_at(image, at, DELAYED_WORDS * sizeof *delayed)) &&
         delayed[DELAYED_NAME];
         at += DELAYED_WORDS * sizeof *delayed)
        patch_table(module, delayed[DELAYED_NAME], delayed[DELAYED_THUNKS], delayed[DELAYED_NAMES]);
}

// The helpers that compilers link for delayed imports come here too.
static FARPROC WINAPI get_proc_address(HMODULE module, const char *name) {
    FARPROC function = next_get_proc_address(module, name);
    if (!function)
        return NULL;
    int error = os_last_error();
    struct loaded caller, library;
    loaded_at((uintptr_t)module, &library);
    loaded_at((uintptr_t)__builtin_return_address(0), &caller);
    uint64_t hook = replacement((struct import){&caller, IS_INTRESOURCE(name) ? NULL : name,
                                                (uintptr_t)function, library.name});
    os_set_last_error(error);
    return (FARPROC)hook;
}

// The system's helper, which may bind the whole table at once.
static void *resolve_delayed(void *base, const uint32_t *descriptor, void *dll_hook,
                             void *system_hook, uint64_t *thunk, ULONG flags) {
    void *function = next_resolve_delayed(base, descriptor, dll_hook, system_hook, thunk, flags);
    int error = os_last_error();
    struct loaded module;
    if (*thunk == (uintptr_t)function && loaded_at((uintptr_t)base, &module)) {
        patch_table(&module, descriptor[DELAYED_NAME], descriptor[DELAYED_THUNKS],
                    descriptor[DELAYED_NAMES]);
        function = (void *)*thunk;
    }
    os_set_last_error(error);
    return function;
}

static uint64_t loader_replacement(const struct import *import) {
    bool is_lookup = strcmp(import->name, "GetProcAddress") == 0;
    struct loaded callee;
    if ((!is_lookup && strcmp(import->name, "ResolveDelayLoadedAPI") != 0) ||
        import->caller->is_kernel || !loaded_at(import->function, &callee) || !callee.is_kernel)
        return 0;
    if (is_lookup)
        next_get_proc_address = (__typeof__(GetProcAddress) *)import->function;
    else
        next_resolve_delayed = (resolver *)import->function;
    return is_lookup ? (uintptr_t)get_proc_address : (uintptr_t)resolve_delayed;
}

uint32_t hooked_features;

uint64_t system_replacement(const struct import *import, const struct system_hook *hooks,
                            size_t count) {
    struct loaded callee;
    for (size_t i = 0; i < count && !import->caller->is_kernel; i++)
        if (strcmp(hooks[i].name, import->name) == 0 && loaded_at(import->function, &callee) &&
            callee.is_kernel) {
            __atomic_store_n((uint64_t *)hooks[i].next, import->function, __ATOMIC_RELEASE);
            return (uintptr_t)hooks[i].hook;
        }
    return 0;
}

static uint64_t (*const kinds[])(const struct import *) = {
    loader_replacement, heap_replacement, given_text_replacement, virtual_memory_replacement,
    lock_replacement};
static enum imports_reach reach;

// What each hook stands for, so that it can be taken out again.
static struct original { uint64_t hook, function; } originals[MOST_HOOKS];

static struct original *original_of(uint64_t hook) {
    struct original *original = originals;
    for (uint64_t known = 0; original < originals + MOST_HOOKS - 1; original++, known = 0)
        if (__atomic_compare_exchange_n(&original->hook, &known, hook, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            known == hook)
            break;
    return original;
}

static uint64_t hook_of(const struct import *import) {
    uint64_t hook = reach == REACH_ATTACHED ? 0 : children_replacement(import);
    for (size_t i = 0; !hook && reach != REACH_CHILDREN && i < ARRAYSIZE(kinds); i++)
        hook = kinds[i](import);
    if (hook && reach == REACH_ATTACHED)
        original_of(hook)->function = import->function;
    return hook ? hook : import->function;
}

// The function itself, unless it has a hook.
static uint64_t replacement(struct import import) {
    if (import.function - calls.self.start < calls.self.end - calls.self.start) {
        uint64_t original = reach == REACH_NOTHING ? original_of(import.function)->function : 0;
        return original ? original : import.function;
    }
    struct loaded callee;
    if (!import.name && loaded_at(import.function, &callee))
        import.name = loaded_export_name(&callee, import.function);
    return import.name && reach != REACH_NOTHING ? call_replacement(&import, hook_of(&import))
                                                 : import.function;
}

static void see_module(void *base) {
    int error = os_last_error();
    struct loaded module;
    if (loaded_at((uintptr_t)base, &module) && !module.is_wefts)
        patch(&module);
    os_set_last_error(error);
}

// Since Windows 8 that is after the module's imports were bound.
static void NTAPI see_change(ULONG reason, const struct module_change *change, void *unused) {
    (void)unused;
    if (reason == MODULE_LOADED)
        see_module(change->base);
}

static void NTAPI see_loaded(LDR_DATA_TABLE_ENTRY *module, void *unused, BOOLEAN *stops) {
    (void)unused, (void)stops;
    see_module(module->DllBase);
}

NTSTATUS NTAPI LdrEnumerateLoadedModules(void *reserved, __typeof__(see_loaded) *visit, void *);

void imports_patch(enum imports_reach wanted) {
    static bool is_watching;
    reach = wanted;
    if (reach == REACH_CHILDREN) {
        see_module(GetModuleHandleW(L"kernelbase.dll"));
        return;
    }
    if (!is_watching && !(is_watching = module_changes_watch(see_change)))
        hook_note("calls from the DLLs that a process loads later are not recorded: the loader "
                  "does not tell of them");
    LdrEnumerateLoadedModules(NULL, see_loaded, NULL);
}
