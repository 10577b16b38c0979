#include "symbols/elf/elf_functions.h"

#include <string.h>

bool elf_functions_add(struct elf_functions *functions, Elf *elf, uint32_t table) {
    enum { HIDDEN_VERSION = 0x8000 };
    GElf_Shdr header, unused;
    Elf_Data *symbols = elf_section_of_type(elf, table, &header);
    Elf_Data *versions =
        table == SHT_DYNSYM ? elf_section_of_type(elf, SHT_GNU_versym, &unused) : NULL;
    GElf_Sym symbol;
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        GElf_Versym version = 0;
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
            (versions && gelf_getversym(versions, i, &version) && version & HIDDEN_VERSION))
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && *name)
            ARRAY_PUSH(functions, (struct elf_function){name, symbol.st_value, symbol.st_size,
                                                        GELF_ST_BIND(symbol.st_info) == STB_LOCAL});
    }
    return symbols;
}

const struct elf_function *elf_functions_find(const struct elf_functions *functions,
                                              const char *name) {
    ARRAY_EACH (function, functions)
        if (strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

const struct elf_function *elf_functions_at(const struct elf_functions *functions,
                                            uint64_t address) {
    ARRAY_EACH (function, functions)
        if (function->address == address)
            return function;
    return NULL;
}
