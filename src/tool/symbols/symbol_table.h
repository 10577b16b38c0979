// The names that the linker knows for addresses. Zero-initialised it is empty.
#pragma once

#include "base/bytes.h"
#include "symbols/range_index.h"

struct symbol_table {
    struct range_index ranges; // each value is an offset in `names`
    struct bytes names;
    bool is_by_clang; // some of the module, at least
};

// Sort `ranges` after the last one.
void symbol_table_add(struct symbol_table *table, struct range range, const char *name,
                      size_t length);
// Of several names for one function, people know the public one with the fewest underscores.
uint32_t symbol_rank(const char *name, bool is_function, bool is_public);

// Still mangled, or NULL. Valid until something is added.
const char *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_free(struct symbol_table *table);
