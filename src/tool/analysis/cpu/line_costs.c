#include "analysis/cpu/line_costs.h"

#include "analysis/cpu/cpu_time.h"
#include "analysis/numbering.h"
#include "analysis/stack_walk.h"

static void add_stack(struct line_costs *costs, struct map *numbers, const struct trace *trace,
                      const char *file, uint32_t stack, int64_t ns) {
    bool is_innermost = true;
    for (struct stack_walk walk = stack_walk_as_shown(trace, stack); stack_walk_next(&walk);
         is_innermost = false) {
        if (!walk.symbol->line || strcmp(walk.symbol->file, file) != 0)
            continue;
        size_t number = number_key(numbers, walk.symbol->line);
        ARRAY_EXTEND(&costs->lines, number + 1);
        struct line_cost *cost = &costs->lines.items[number];
        cost->line = walk.symbol->line;
        add_capped(&cost->self_ns, is_innermost ? ns : 0);
        add_capped(&cost->total_ns, cost->last_stack != stack ? ns : 0);
        cost->last_stack = stack;
    }
}

static void add_time(void *ns_by_stack, const struct cpu_time *time) {
    add_capped_by_key(ns_by_stack, time->sample.stack, time->cost.weight);
}

struct line_costs line_costs_compute(struct trace *trace, const struct trace_filter *filter,
                                     const char *file) {
    struct line_costs costs = {0};
    struct map ns_by_stack = {0}, numbers = {0};
    cpu_time_walk(trace, filter, add_time, &ns_by_stack);
    MAP_EACH (entry, &ns_by_stack) {
        add_capped(&costs.cpu_ns, (int64_t)entry->value);
        add_stack(&costs, &numbers, trace, file, (uint32_t)entry->key, (int64_t)entry->value);
    }
    map_free(&ns_by_stack);
    map_free(&numbers);
    return costs;
}
