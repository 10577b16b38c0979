// Finds functions as dlsym would, but with no lock and no allocation. A hook's first call may come
// from inside the program's own allocator, where dlsym's call of malloc would hang.
#include "hooks/linux/next.h"

#include <stdbool.h>
#include <string.h>

enum { HIDDEN_VERSION = 0x8000 };

struct tables {
    const ElfW(Sym) * symbols;
    const char *strings;
    const ElfW(Half) * versions;     // or NULL
    const uint32_t *gnu_hash, *hash; // either may be NULL
};

const void *weft_hook_table(const ElfW(Dyn) * dynamic, uintptr_t bias, ElfW(Sxword) tag) {
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        // The loader adds the bias to most of these, unless they are read-only.
        if (dynamic->d_tag == tag)
            return (const void *)(dynamic->d_un.d_ptr + (dynamic->d_un.d_ptr < bias ? bias : 0));
    return NULL;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name) {
    const ElfW(Sym) *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && symbol->st_value &&
           !(tables->versions && tables->versions[index] & HIDDEN_VERSION) &&
           strcmp(tables->strings + symbol->st_name, name) == 0;
}

static const ElfW(Sym) * find_by_gnu_hash(const struct tables *tables, const char *name) {
    uint32_t hash = 5381;
    for (const char *next = name; *next; next++)
        hash = hash * 33 + (uint8_t)*next;
    const uint32_t *header = tables->gnu_hash;
    uint32_t bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + filter_words);
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        if (defines(tables, index, name))
            return &tables->symbols[index];
        if (chain[index - first_hashed] & 1)
            break;
    }
    return NULL;
}

// The older kind of table is rare, and serves here only to count the symbols.
const ElfW(Sym) * weft_hook_symbol(const ElfW(Dyn) * dynamic, uintptr_t bias, const char *name) {
    struct tables tables = {
        weft_hook_table(dynamic, bias, DT_SYMTAB), weft_hook_table(dynamic, bias, DT_STRTAB),
        weft_hook_table(dynamic, bias, DT_VERSYM), weft_hook_table(dynamic, bias, DT_GNU_HASH),
        weft_hook_table(dynamic, bias, DT_HASH)};
    if (!tables.symbols || !tables.strings)
        return NULL;
    if (tables.gnu_hash)
        return find_by_gnu_hash(&tables, name);
    for (uint32_t index = 1; tables.hash && index < tables.hash[1]; index++)
        if (defines(&tables, index, name))
            return &tables.symbols[index];
    return NULL;
}

void *weft_hook_find(const char *name, const ElfW(Dyn) * after) {
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        const ElfW(Sym) *symbol =
            !after && module->l_ld ? weft_hook_symbol(module->l_ld, module->l_addr, name) : NULL;
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
            return ((void *(*)(void))(module->l_addr + symbol->st_value))();
        if (symbol)
            return (void *)(module->l_addr + symbol->st_value);
        if (module->l_ld == after)
            after = NULL;
    }
    return NULL;
}
