#include "hooks/linux/binding.h"

#include "hooks/linux/module_write.h"
#include "hooks/linux/next.h"
#include "machine_code.h"

#include <errno.h>
#include <string.h>

static const struct link_map *find_libc(void) {
    const struct link_map *module = _r_debug.r_map;
    while (module && !(module->l_ld && weft_hook_symbol(module->l_ld, module->l_addr,
                                                        "gnu_get_libc_version", NULL)))
        module = module->l_next;
    return module;
}

static bool executable_defines(const char *name) {
    const struct link_map *executable = _r_debug.r_map;
    return executable->l_ld && weft_hook_symbol(executable->l_ld, executable->l_addr, name, NULL);
}

// A program with a clock of its own has its marks stamped by it, also through a linked runtime.
static bool is_programs_clock(const char *name) {
    const char *wanted = "clock_gettime", *rest = name;
    while (*wanted && *wanted == *rest)
        wanted++, rest++;
    return *wanted == *rest && executable_defines(name) &&
           !executable_defines("__sanitizer_set_report_path");
}

static void bind_entry(const struct link_map *own, const ElfW(Rela) * relocation,
                       const struct link_map *libc) {
    uint32_t type = ELF64_R_TYPE(relocation->r_info), index = ELF64_R_SYM(relocation->r_info);
    const uint64_t *entry = (const uint64_t *)(own->l_addr + relocation->r_offset);
    // The last test only saves time: libc's code lies ahead of its dynamic section.
    if ((type != ARCH_RELOCATION_CALL && type != ARCH_RELOCATION_GOT) ||
        *entry - libc->l_addr < (uintptr_t)libc->l_ld - libc->l_addr)
        return;
    const ElfW(Sym) *symbols = weft_hook_table(own->l_ld, own->l_addr, DT_SYMTAB);
    if (symbols[index].st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbols[index].st_info) != STT_FUNC)
        return;
    const char *strings = weft_hook_table(own->l_ld, own->l_addr, DT_STRTAB);
    const char *version = weft_hook_version(own->l_ld, own->l_addr, index);
    const ElfW(Sym) *symbol = version ? weft_hook_symbol(libc->l_ld, libc->l_addr,
                                                         strings + symbols[index].st_name, version)
                                      : NULL;
    if (symbol && !is_programs_clock(strings + symbols[index].st_name))
        module_write(segments_of_own(own->l_addr), entry, (uintptr_t)symbol_address(libc, symbol));
}

static void bind_library(const struct link_map *own, const struct link_map *libc) {
    static const ElfW(Sxword) tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        const ElfW(Rela) *relocations = weft_hook_table(own->l_ld, own->l_addr, tags[i][0]);
        size_t bytes = (uintptr_t)weft_hook_table(own->l_ld, 0, tags[i][1]);
        for (size_t at = 0; at < bytes / sizeof *relocations; at++)
            bind_entry(own, &relocations[at], libc);
    }
}

void bind_imports(void) {
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    int saved_errno = errno;
    const struct link_map *libc = find_libc(), *first = libc ? _r_debug.r_map : NULL;
    for (const struct link_map *module = first; module; module = module->l_next)
        if (module->l_ld == _DYNAMIC)
            bind_library(module, libc);
    for (const struct link_map *module = first; module; module = module->l_next)
        if (is_preloaded_library(module) && module->l_ld != _DYNAMIC)
            bind_library(module, libc);
    errno = saved_errno;
}

// This file is linked ahead of the runtime, whose constructor has the same priority.
__attribute__((constructor(101))) static void bind_at_load(void) {
    bind_imports();
}
