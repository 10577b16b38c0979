// Has the recorder patch what no preloaded function can stand in front of: an allocator that is
// part of the executable, and the functions that only one allocator has, such as mallocx.
#include "hooks/linux/heap/allocator.h"
#include "hooks/linux/patches/allocators.h"
#include "hooks/linux/pauses.h"

struct wire_patching weft_patching = {.hooks = {ALLOCATOR_HOOKS}};

// A process that weft has started has only one round.
void gate_forget_last_round(void) {}

static bool executable_imports(const char *name) {
    static const ElfW(Sxword) tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const struct link_map *module = _r_debug.r_map;
    const ElfW(Sym) *symbols = weft_hook_table(module->l_ld, module->l_addr, DT_SYMTAB);
    const char *strings = weft_hook_table(module->l_ld, module->l_addr, DT_STRTAB);
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        const ElfW(Rela) *relocations = weft_hook_table(module->l_ld, module->l_addr, tags[i][0]);
        size_t bytes = (uintptr_t)weft_hook_table(module->l_ld, 0, tags[i][1]);
        for (size_t at = 0; at < bytes / sizeof *relocations; at++) {
            uint32_t index = ELF64_R_SYM(relocations[at].r_info);
            if (index && strcmp(strings + symbols[index].st_name, name) == 0)
                return true;
        }
    }
    return false;
}

// Asking takes about a millisecond, which this spares most small programs. Every such allocator
// gives memory back with madvise.
static bool may_have_other_allocator(void) {
    static const char *const names[] = {"mallocx",     "je_mallocx", "mi_malloc_aligned",
                                        "tc_memalign", "rpmalloc",   "sn_malloc"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (weft_hook_find(names[i], NULL, NULL))
            return true;
    return executable_imports("madvise");
}

// Also a constructor, since a program that is built for gprof has a __gmon_start__ of its own.
__attribute__((constructor)) static void ask_for_patches(void) {
    static bool has_asked;
    if (has_asked)
        return;
    has_asked = true;
    allocator_start();
    if (!allocator_is_shadowed && !may_have_other_allocator())
        return;
    if (!weft_hook_pause_for_patches(&weft_patching) && allocator_is_shadowed)
        bypass_note("it has a malloc of its own, which the recorder was not asked to patch", "");
    else
        jemalloc_follow_round();
}

// The first call comes before the constructors of all libraries but libc. See interpreters.c.
HOOK void __gmon_start__(void);
DECLARE_NEXT(__gmon_start__)

void __gmon_start__(void) {
    static bool has_no_next;
    ask_for_patches();
    if (!has_no_next && !(has_no_next = !next___gmon_start__()))
        next___gmon_start__()();
}
