// PLT stubs have no symbols. Each jumps through a GOT slot, and that slot's relocation has one.
#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "plt.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/elf_symbols.h"

struct stub {
    struct range range;
    char *name; // or NULL
};

struct stubs {
    ARRAY(struct stub) all;
    struct map numbers_by_slot;
};

static void find_stubs(struct stubs *stubs, Elf *elf, const char *section_name) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, section_name, &header);
    Elf_Data *code = section ? elf_getdata(section, NULL) : NULL;
    for (size_t at = 0; code && code->d_buf && at < code->d_size; at += ARCH_PLT_ALIGNMENT) {
        uint64_t start = header.sh_addr + at, left = code->d_size - at;
        uint64_t slot = arch_plt_slot((const uint8_t *)code->d_buf + at, left, start);
        if (!slot)
            continue;
        uint64_t end = start + min_u64(left, ARCH_PLT_LONGEST_STUB);
        if (stubs->all.count && ARRAY_LAST(&stubs->all)->range.end - start < ARCH_PLT_LONGEST_STUB)
            ARRAY_LAST(&stubs->all)->range.end = start;
        ARRAY_PUSH(&stubs->all, (struct stub){.range = {.start = start, .end = end}});
        map_put(&stubs->numbers_by_slot, slot, stubs->all.count);
    }
}

static const char *target_of(const struct symbol_table *table, Elf *elf, size_t symbols_section,
                             const GElf_Rela *relocation) {
    if (GELF_R_TYPE(relocation->r_info) == ARCH_RELOCATION_IFUNC)
        return symbol_table_find(table, (uint64_t)relocation->r_addend);
    Elf_Scn *section = elf_getscn(elf, symbols_section);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) ||
        !gelf_getsym(elf_getdata(section, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void find_targets(struct stubs *stubs, const struct symbol_table *table, Elf *elf,
                         const char *section_name) {
    GElf_Shdr header;
    Elf_Scn *section = stubs->all.count ? elf_section_named(elf, section_name, &header) : NULL;
    Elf_Data *relocations = section ? elf_getdata(section, NULL) : NULL;
    GElf_Rela relocation;
    for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t number = map_get(&stubs->numbers_by_slot, relocation.r_offset);
        const char *target = number ? target_of(table, elf, header.sh_link, &relocation) : NULL;
        if (target && *target && !stubs->all.items[number - 1].name)
            stubs->all.items[number - 1].name = string_format("%s@plt", target);
    }
}

void symbol_table_add_plt(struct symbol_table *table, Elf *elf, const char *prefix) {
    static const char *const sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_machine != ARCH_ELF_MACHINE)
        return;
    struct stubs stubs = {0};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        find_stubs(&stubs, elf, sections[i]);
    find_targets(&stubs, table, elf, ".rela.plt");
    find_targets(&stubs, table, elf, ".rela.dyn");
    ARRAY_EACH (stub, &stubs.all) {
        if (stub->name && strncmp(stub->name, prefix, strlen(prefix)) == 0)
            symbol_table_add(table, stub->range, stub->name, strlen(stub->name));
        free(stub->name);
    }
    range_index_sort(&table->ranges);
    ARRAY_FREE(&stubs.all);
    map_free(&stubs.numbers_by_slot);
}
