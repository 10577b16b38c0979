// Calls that pass the hooks by. The reports name the processes that make them.
#include "hooks/linux/heap/allocator.h"
#include "peeking_hook.h"

DECLARE_NEXT(dlopen)
DECLARE_NEXT(dlmopen)

void *peek_at_dlopen(const char *file, int mode);
void *peek_at_dlmopen(Lmid_t space, const char *file, int mode);

void bypass_note(const char *why, const char *name) {
    char line[512];
    size_t length = 0;
    const char *parts[] = {why, name};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        for (const char *next = parts[i]; *next && length < sizeof line; next++)
            line[length++] = *next;
    weft_hook_record(&(struct event){.kind = WIRE_BLIND_SPOT, .text = line, .length = length});
}

static bool imports(const struct link_map *module, const char *name) {
    static const ElfW(Sxword) tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const ElfW(Sym) *symbols = weft_hook_table(module->l_ld, module->l_addr, DT_SYMTAB);
    const char *strings = weft_hook_table(module->l_ld, module->l_addr, DT_STRTAB);
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        const ElfW(Rela) *relocations = weft_hook_table(module->l_ld, module->l_addr, tags[i][0]);
        size_t bytes = (uintptr_t)weft_hook_table(module->l_ld, 0, tags[i][1]);
        for (size_t at = 0; at < bytes / sizeof *relocations; at++) {
            const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[at].r_info)];
            if (symbol->st_shndx == SHN_UNDEF && strcmp(strings + symbol->st_name, name) == 0)
                return true;
        }
    }
    return false;
}

void bypass_look_for_direct_calls(void) {
    static const char *const functions[] = {"mallocx",        "mi_malloc", "mi_malloc_aligned",
                                            "mi_heap_malloc", "mi_new",    "tc_malloc"};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        for (const struct link_map *module = hook_find_next(functions[i]) ? _r_debug.r_map : NULL;
             module; module = module->l_next)
            if (module->l_ld && imports(module, functions[i])) {
                bypass_note("it calls its allocator's own functions, such as ", functions[i]);
                return;
            }
}

void *peek_at_dlopen(const char *file, int mode) {
    allocator_start();
    if (file && mode & RTLD_DEEPBIND)
        bypass_note("it loads a library with RTLD_DEEPBIND: ", file);
    return next_dlopen();
}

void *peek_at_dlmopen(Lmid_t space, const char *file, int mode) {
    if (file && space != LM_ID_BASE)
        bypass_note("it loads a library by dlmopen: ", file);
    else
        peek_at_dlopen(file, mode);
    return next_dlmopen();
}

ARCH_PEEKING_HOOK(dlopen, peek_at_dlopen);
ARCH_PEEKING_HOOK(dlmopen, peek_at_dlmopen);
