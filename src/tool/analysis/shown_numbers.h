// Gives one number to all stacks that are shown with the same functions and lines.
#pragma once

#include "analysis/numbering.h"
#include "analysis/stack_walk.h"

// Zero-initialised it is empty.
struct shown_numbers {
    struct map by_stack, names, frames, paths;
};

// 0 for the stack 0.
static inline uint32_t shown_number_of(struct shown_numbers *numbers, const struct trace *trace,
                                       uint32_t stack) {
    uint32_t number = (uint32_t)map_get(&numbers->by_stack, stack);
    if (number)
        return number;
    for (struct stack_walk walk = stack_walk_as_shown(trace, stack); stack_walk_next(&walk);) {
        uint32_t name = number_name(&numbers->names, walk.symbol->function);
        uint32_t frame = number_key(&numbers->frames, map_pair_key(name, walk.symbol->line));
        number = number_key(&numbers->paths, map_pair_key(number, frame)) + 1;
    }
    map_put(&numbers->by_stack, stack, number);
    return number;
}

static inline void shown_numbers_free(struct shown_numbers *numbers) {
    map_free(&numbers->by_stack);
    map_free(&numbers->names);
    map_free(&numbers->frames);
    map_free(&numbers->paths);
}
