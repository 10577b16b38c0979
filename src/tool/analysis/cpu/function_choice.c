#include "analysis/cpu/function_choice.h"

#include "analysis/cpu/line_costs.h"
#include "analysis/numbering.h"
#include "analysis/stack_walk.h"
#include "analysis/sums.h"
#include "base/numbers.h"
#include "base/text.h"

static bool is_short_for(const char *full, const char *name) {
    size_t length = strlen(name);
    for (const char *at = full; length && (at = strstr(at, name)); at++)
        if ((at == full || at[-1] == ':' || at[-1] == ' ' || at[-1] == '.') &&
            strchr("(<.[@", at[length]) &&
            (size_t)(at - full) <= strcspn(full + (*full == '('), "(") + 1)
            return true;
    return false;
}

static int compare_matches(const void *first, const void *second) {
    const struct function_match *a = first, *b = second;
    return a->closeness != b->closeness ? COMPARE(b->closeness, a->closeness)
           : a->total != b->total       ? COMPARE(b->total, a->total)
                                        : strcmp(a->name, b->name);
}

struct function_matches functions_matching(const struct trace *trace, const struct map *by_stack,
                                           const char *name) {
    struct function_matches all = {0};
    struct map numbers = {0};
    MAP_EACH (entry, by_stack) {
        for (struct stack_walk walk = stack_walk_as_shown(trace, (uint32_t)entry->key);
             stack_walk_next(&walk);) {
            size_t number = number_name(&numbers, walk.symbol->function);
            ARRAY_EXTEND(&all, number + 1);
            struct function_match *match = &all.items[number];
            add_capped(&match->total, match->last_stack != entry->key ? (int64_t)entry->value : 0);
            match->name = walk.symbol->function;
            match->last_stack = (uint32_t)entry->key;
        }
    }
    map_free(&numbers);
    size_t kept = 0;
    ARRAY_EACH (match, &all) {
        match->closeness = strcmp(match->name, name) == 0    ? MATCHES_IN_FULL
                           : is_short_for(match->name, name) ? MATCHES_IN_SHORT
                                                             : MATCHES_IN_PART;
        if (match->closeness || text_contains(match->name, name))
            all.items[kept++] = *match;
    }
    all.count = kept;
    ARRAY_SORT(&all, compare_matches);
    return all;
}

// Of two lines, the nearer one is more likely in the same function.
const char *function_at_line(const struct trace *trace, const struct map *by_stack,
                             const char *file, uint32_t line) {
    struct line_costs costs =
        line_costs_compute(trace, by_stack, (struct line_choice){.file = file});
    const struct line_cost *best = NULL;
    int64_t best_rank = INT64_MIN;
    ARRAY_EACH (cost, &costs.lines) {
        int64_t rank =
            line ? -2 * llabs((int64_t)cost->line - line) - (cost->line < line) : cost->self;
        if (rank > best_rank)
            best = cost, best_rank = rank;
    }
    const char *function = best ? best->function : NULL;
    ARRAY_FREE(&costs.lines);
    return function;
}
