#include "trace/shown_stacks.h"

#include "trace/reader_internal.h"

uint32_t trace_shown_stack(const struct trace *trace, uint32_t stack) {
    const struct definitions *definitions = &trace->definitions;
    return definitions->shown_stacks && stack <= definitions->last_recorded_stack
               ? definitions->shown_stacks[stack]
               : stack;
}

bool trace_has_shown_stacks(const struct trace *trace) {
    return trace->definitions.shown_stacks;
}

uint32_t trace_last_recorded_stack(const struct trace *trace) {
    return trace_has_shown_stacks(trace) ? trace->definitions.last_recorded_stack
                                         : trace_last_id(trace, TRACE_STACKS);
}

uint32_t trace_add_location(struct trace *trace, uint32_t module, uint64_t offset,
                            const struct trace_symbol *symbols, size_t count) {
    struct definitions *definitions = &trace->definitions;
    struct trace_location row = {++definitions->last_ids[TRACE_LOCATIONS], module, offset};
    bytes_put(&definitions->rows[TRACE_LOCATIONS], &row, sizeof row);
    ARRAY_PUSH(&definitions->symbols_by_location,
               (struct symbol_range){definitions->symbols.count, count});
    for (size_t depth = 0; depth < count; depth++) {
        struct trace_symbol symbol = symbols[depth];
        symbol.location = row.id;
        symbol.depth = (uint32_t)depth;
        ARRAY_PUSH(&definitions->symbols, symbol);
    }
    return row.id;
}

uint32_t trace_add_label(struct trace *trace, const char *name) {
    struct interner *strings = &trace->definitions.strings;
    struct trace_symbol symbol = {.function = interner_keep(strings, name),
                                  .file = interner_keep(strings, "")};
    return trace_add_location(trace, 0, 0, &symbol, 1);
}

uint32_t trace_add_stack(struct trace *trace, uint32_t caller, uint32_t location) {
    struct definitions *definitions = &trace->definitions;
    struct trace_stack row = {++definitions->last_ids[TRACE_STACKS], caller, location};
    bytes_put(&definitions->rows[TRACE_STACKS], &row, sizeof row);
    return row.id;
}

void trace_set_shown_stacks(struct trace *trace, uint32_t *shown, uint32_t last_recorded) {
    INVARIANT(!trace->definitions.shown_stacks);
    trace->definitions.shown_stacks = shown;
    trace->definitions.last_recorded_stack = last_recorded;
}
