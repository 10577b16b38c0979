#include "symbols/symbol_table.h"

#include "base/numbers.h"

#include <string.h>

uint32_t symbol_rank(const char *name, bool is_function, bool is_public) {
    uint32_t plainness = 3 - min_u64(strspn(name, "_"), 3);
    return is_function << 3 | is_public << 2 | plainness;
}

void symbol_table_add(struct symbol_table *table, struct range range, const char *name,
                      size_t length) {
    range.value = table->names.count;
    ARRAY_PUSH(&table->ranges, range);
    bytes_put(&table->names, name, length);
    ARRAY_PUSH(&table->names, 0);
}

const char *symbol_table_find(const struct symbol_table *table, uint64_t address) {
    const struct range *range = range_index_find(&table->ranges, address);
    return range ? (const char *)table->names.items + range->value : NULL;
}

void symbol_table_free(struct symbol_table *table) {
    ARRAY_FREE(&table->ranges);
    ARRAY_FREE(&table->names);
}
