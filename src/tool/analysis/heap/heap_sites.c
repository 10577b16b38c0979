#include "analysis/heap/heap_sites.h"

#include "base/numbers.h"

static size_t number_site(struct heap_sites *sites, uint32_t pool, uint32_t stack) {
    sites->key.count = 0;
    ARRAY_PUSH(&sites->key, pool);
    struct cut_walk cut = {stack_walk_near_own_code(sites->trace, stack), .room = sites->depth};
    while (cut_walk_next(&cut)) {
        ARRAY_PUSH(&sites->key, (uintptr_t)cut.walk.module);
        ARRAY_PUSH(&sites->key, (uintptr_t)cut.walk.symbol->function);
        ARRAY_PUSH(&sites->key, sites->ignores_lines ? 0 : cut.walk.symbol->line);
    }
    return interner_add(&sites->keys, sites->key.items, sites->key.count * sizeof(uintptr_t)) - 1;
}

void heap_sites_add(struct heap_sites *sites, uint32_t pool, uint32_t stack, struct amount amount) {
    if (!amount.bytes && !amount_blocks(amount))
        return;
    size_t number = number_site(sites, pool, stack);
    ARRAY_EXTEND(&sites->all, number + 1);
    struct heap_site *site = &sites->all.items[number];
    int64_t size = amount.bytes < 0 ? -(amount.bytes + 1) : amount.bytes;
    if (size >= site->stack_bytes)
        *site = (struct heap_site){stack, pool, site->amount, size};
    amount_add(&site->amount, amount);
    amount_add(&sites->total, amount);
}

static int compare_sites(const void *first, const void *second, void *by_blocks) {
    const struct heap_site *a = first, *b = second;
    int bytes = COMPARE(fabs((double)b->amount.bytes), fabs((double)a->amount.bytes));
    int blocks = COMPARE(fabs(b->amount.blocks), fabs(a->amount.blocks));
    if (blocks && (*(const bool *)by_blocks || !bytes))
        return blocks;
    return bytes ? bytes
                 : COMPARE(map_pair_key(a->pool, a->stack), map_pair_key(b->pool, b->stack));
}

void heap_sites_sort(struct heap_sites *sites, bool by_blocks) {
    ARRAY_SORT_WITH(&sites->all, compare_sites, &by_blocks);
}

void heap_sites_free(struct heap_sites *sites) {
    ARRAY_FREE(&sites->all);
    ARRAY_FREE(&sites->key);
    interner_free(&sites->keys);
}
