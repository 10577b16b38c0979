#include "symbols/elf/elf_symbols.h"

#include "symbols/elf/elf_file.h"

#include <string.h>

static bool may_be_code(const GElf_Sym *symbol) {
    int type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < SHN_LORESERVE;
}

static void add_variable(struct symbol_table *table, Elf *elf, const GElf_Sym *symbol,
                         const char *name) {
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
        (section.sh_flags & (SHF_WRITE | SHF_EXECINSTR)) != SHF_WRITE)
        return;
    struct range range = {.start = symbol->st_value,
                          .end = symbol->st_value + symbol->st_size,
                          .rank =
                              symbol_rank(name, false, GELF_ST_BIND(symbol->st_info) != STB_LOCAL)};
    symbol_table_add(table, range, name, strcspn(name, "@.")); // gcc numbers statics: "lock.2"
}

static void add_function(struct symbol_table *table, Elf *elf, const GElf_Sym *symbol,
                         const char *name) {
    GElf_Shdr section;
    if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR))
        return;
    bool is_public = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    struct range range = {.start = symbol->st_value,
                          .end = symbol->st_size ? symbol->st_value + symbol->st_size
                                                 : section.sh_addr + section.sh_size,
                          .rank = symbol_rank(name, symbol->st_size, is_public),
                          .open_ended = !symbol->st_size};
    symbol_table_add(table, range, name, strcspn(name, "@")); // a version is no part of it
}

static void add_symbols(struct symbol_table *table, Elf *elf, const char *prefix,
                        bool with_variables) {
    GElf_Shdr header;
    Elf_Data *symbols = elf_section_of_type(elf, SHT_SYMTAB, &header);
    if (!symbols)
        symbols = elf_section_of_type(elf, SHT_DYNSYM, &header);
    size_t prefix_length = strlen(prefix);
    GElf_Sym symbol;
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        // Among only some of the symbols, one without a size would claim the others' code.
        bool has_extent = symbol.st_size || (header.sh_type == SHT_SYMTAB && !prefix_length);
        bool is_variable = with_variables && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
        if (!(is_variable || may_be_code(&symbol)) || !has_extent)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && *name && strncmp(name, prefix, prefix_length) == 0)
            (is_variable ? add_variable : add_function)(table, elf, &symbol, name);
    }
    range_index_sort(&table->ranges);
}

void symbol_table_add_functions(struct symbol_table *table, Elf *elf, const char *prefix) {
    add_symbols(table, elf, prefix, false);
}

void symbol_table_add_all(struct symbol_table *table, Elf *elf) {
    add_symbols(table, elf, "", true);
}
