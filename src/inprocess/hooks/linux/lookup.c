// Finds functions as dlsym would, but with no lock and no allocation. A hook's first call may come
// from inside the program's own allocator, where dlsym's call of malloc would hang.
#include "hooks/linux/binding.h"
#include "hooks/linux/next.h"

#include <stdbool.h>
#include <sys/auxv.h>

enum { HIDDEN_VERSION = 0x8000 };

struct tables {
    const ElfW(Sym) * symbols;
    const char *strings;
    // Any of these may be NULL.
    const ElfW(Half) * versions;
    const ElfW(Verdef) * defined;
    const ElfW(Verneed) * needed;
    const uint32_t *gnu_hash, *hash;
};

const void *weft_hook_table(const ElfW(Dyn) * dynamic, uintptr_t bias, ElfW(Sxword) tag) {
    while (dynamic->d_tag != tag)
        if (dynamic++->d_tag == DT_NULL)
            return NULL;
    // The loader adds the bias to the other tables' addresses, unless those are read-only.
    bool lacks_bias = tag == DT_VERDEF || tag == DT_VERNEED || dynamic->d_un.d_ptr < bias;
    return (const void *)(dynamic->d_un.d_ptr + (lacks_bias ? bias : 0));
}

static struct tables tables_of(const ElfW(Dyn) * dynamic, uintptr_t bias) {
    return (struct tables){
        weft_hook_table(dynamic, bias, DT_SYMTAB),  weft_hook_table(dynamic, bias, DT_STRTAB),
        weft_hook_table(dynamic, bias, DT_VERSYM),  weft_hook_table(dynamic, bias, DT_VERDEF),
        weft_hook_table(dynamic, bias, DT_VERNEED), weft_hook_table(dynamic, bias, DT_GNU_HASH),
        weft_hook_table(dynamic, bias, DT_HASH)};
}

// The entries of the tables of versions are linked by distances, and 0 ends a list.
static const void *linked(const void *entry, uint32_t distance) {
    return distance ? (const char *)entry + distance : NULL;
}

static const char *version_at(const struct tables *tables, uint32_t index) {
    unsigned number = tables->versions ? tables->versions[index] & ~HIDDEN_VERSION : 0;
    if (number <= VER_NDX_GLOBAL)
        return NULL;
    for (const ElfW(Verdef) *own = tables->defined; own; own = linked(own, own->vd_next)) {
        const ElfW(Verdaux) *names = linked(own, own->vd_aux);
        if (own->vd_ndx == number && names)
            return tables->strings + names->vda_name;
    }
    for (const ElfW(Verneed) *file = tables->needed; file; file = linked(file, file->vn_next))
        for (const ElfW(Vernaux) *need = linked(file, file->vn_aux); need;
             need = linked(need, need->vna_next))
            if ((need->vna_other & ~HIDDEN_VERSION) == number)
                return tables->strings + need->vna_name;
    return NULL;
}

const char *weft_hook_version(const ElfW(Dyn) * dynamic, uintptr_t bias, uint32_t index) {
    struct tables tables = tables_of(dynamic, bias);
    return version_at(&tables, index);
}

// This runs before strcmp is known to be libc's.
static bool is_same(const char *one, const char *other) {
    while (*one && *one == *other)
        one++, other++;
    return *one == *other;
}

// A definition without a version serves the callers of all.
static bool defines(const struct tables *tables, uint32_t index, const char *name,
                    const char *version) {
    const ElfW(Sym) *symbol = &tables->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || !symbol->st_value ||
        !is_same(tables->strings + symbol->st_name, name))
        return false;
    const char *own = version ? version_at(tables, index) : NULL;
    return own ? is_same(own, version)
               : !(tables->versions && tables->versions[index] & HIDDEN_VERSION);
}

static const ElfW(Sym) *
    find_by_gnu_hash(const struct tables *tables, const char *name, const char *version) {
    uint32_t hash = 5381;
    for (const char *next = name; *next; next++)
        hash = hash * 33 + (uint8_t)*next;
    const uint32_t *header = tables->gnu_hash;
    uint32_t bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + filter_words);
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        if (defines(tables, index, name, version))
            return &tables->symbols[index];
        if (chain[index - first_hashed] & 1)
            break;
    }
    return NULL;
}

// The older kind of table is rare, and serves here only to count the symbols.
const ElfW(Sym) * weft_hook_symbol(const ElfW(Dyn) * dynamic, uintptr_t bias, const char *name,
                                   const char *version) {
    struct tables tables = tables_of(dynamic, bias);
    if (!tables.symbols || !tables.strings)
        return NULL;
    if (tables.gnu_hash)
        return find_by_gnu_hash(&tables, name, version);
    for (uint32_t index = 1; tables.hash && index < tables.hash[1]; index++)
        if (defines(&tables, index, name, version))
            return &tables.symbols[index];
    return NULL;
}

static const char *default_version_in(const struct link_map *module, const char *name) {
    struct tables tables = tables_of(module->l_ld, module->l_addr);
    const ElfW(Sym) *symbol = weft_hook_symbol(module->l_ld, module->l_addr, name, NULL);
    return symbol ? version_at(&tables, (uint32_t)(symbol - tables.symbols)) : NULL;
}

// On some processors the loader tells a resolver what the hardware can do.
void *symbol_address(const struct link_map *module, const ElfW(Sym) * symbol) {
    uintptr_t address = module->l_addr + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
               ? ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP))
               : (void *)address;
}

void *weft_hook_find(const char *name, const char *version, const ElfW(Dyn) * after) {
    bind_imports();
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        const ElfW(Sym) *symbol =
            !after && module->l_ld ? weft_hook_symbol(module->l_ld, module->l_addr, name, version)
                                   : NULL;
        if (symbol)
            return symbol_address(module, symbol);
        if (after && module->l_ld == after) {
            version = version ? version : default_version_in(module, name);
            after = NULL;
        }
    }
    return NULL;
}
