#include "analysis/cpu/line_costs.h"

#include "analysis/cpu/cpu_time.h"
#include "analysis/numbering.h"
#include "analysis/stack_walk.h"

static void add_time(void *by_stack, const struct cpu_time *time) {
    add_capped_by_key(by_stack, time->sample.stack, time->cost.weight);
}

struct map weights_by_stack(struct trace *trace, const struct trace_filter *filter) {
    struct map by_stack = {0};
    cpu_time_walk(trace, filter, add_time, &by_stack);
    return by_stack;
}

struct gathering {
    struct line_costs costs;
    struct line_choice choice;
    struct map files, numbers;
};

static void add_stack(struct gathering *gathering, const struct trace *trace, uint32_t stack,
                      int64_t weight) {
    struct line_costs *costs = &gathering->costs;
    struct line_choice choice = gathering->choice;
    int64_t self = weight, uncounted = weight;
    for (struct stack_walk walk = stack_walk_as_shown(trace, stack); stack_walk_next(&walk);
         self = 0) {
        const struct trace_symbol *symbol = walk.symbol;
        if ((choice.file && strcmp(symbol->file, choice.file) != 0) ||
            (choice.function && symbol->function != choice.function))
            continue;
        add_capped(&costs->self, self);
        add_capped(&costs->total, uncounted);
        uncounted = 0;
        if (!symbol->line)
            continue;
        size_t number =
            number_key(&gathering->numbers,
                       map_pair_key(number_name(&gathering->files, symbol->file), symbol->line));
        ARRAY_EXTEND(&costs->lines, number + 1);
        struct line_cost *cost = &costs->lines.items[number];
        if (weight > cost->largest || !cost->function)
            cost->largest = weight, cost->function = symbol->function;
        cost->file = symbol->file;
        cost->line = symbol->line;
        add_capped(&cost->self, self);
        add_capped(&cost->total, cost->last_stack != stack ? weight : 0);
        cost->last_stack = stack;
    }
}

struct line_costs line_costs_compute(const struct trace *trace, const struct map *by_stack,
                                     struct line_choice choice) {
    struct gathering gathering = {.choice = choice};
    MAP_EACH (entry, by_stack) {
        add_capped(&gathering.costs.all, (int64_t)entry->value);
        add_stack(&gathering, trace, (uint32_t)entry->key, (int64_t)entry->value);
    }
    map_free(&gathering.files);
    map_free(&gathering.numbers);
    return gathering.costs;
}
