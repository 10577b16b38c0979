#include "analysis/cpu/line_costs.h"

#include "analysis/numbering.h"
#include "analysis/stack_walk.h"

static void add_stack(struct line_costs *costs, struct map *numbers, const struct trace *trace,
                      const char *file, uint32_t stack, uint64_t samples) {
    bool is_innermost = true;
    for (struct stack_walk walk = stack_walk_of(trace, stack); stack_walk_next(&walk);
         is_innermost = false) {
        if (!walk.symbol->line || strcmp(walk.symbol->file, file) != 0)
            continue;
        size_t number = number_key(numbers, walk.symbol->line);
        ARRAY_EXTEND(&costs->lines, number + 1);
        struct line_cost *cost = &costs->lines.items[number];
        cost->line = walk.symbol->line;
        cost->self += is_innermost ? samples : 0;
        cost->total += cost->last_stack != stack ? samples : 0;
        cost->last_stack = stack;
    }
}

struct line_costs line_costs_compute(struct trace *trace, const struct trace_filter *filter,
                                     const char *file) {
    struct line_costs costs = {0};
    struct map samples_by_stack = {0}, numbers = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows)); costs.samples++)
        map_put(&samples_by_stack, sample->stack, map_get(&samples_by_stack, sample->stack) + 1);
    trace_rows_close(rows);
    MAP_EACH (entry, &samples_by_stack)
        add_stack(&costs, &numbers, trace, file, (uint32_t)entry->key, entry->value);
    map_free(&samples_by_stack);
    map_free(&numbers);
    return costs;
}
