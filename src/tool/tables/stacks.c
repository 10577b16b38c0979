#include "analysis/languages.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "tables/table.h"
#include "trace/shown_stacks.h"

enum { USUAL_DEPTH = 16 };

struct stack_row {
    uint32_t stack;
    int64_t depth;
    struct trace_symbol symbol;
    uint32_t location;
};

struct scan {
    const struct trace *trace;
    int64_t next_stack, last_stack, last_depth;
    uint32_t caller;                    // the part of the stack that is still to come
    const struct trace_symbol *symbols; // what is left of the current location
    size_t symbol_count;
    struct stack_row row;
};

static uint64_t estimate_rows(const struct table *table, struct trace *trace) {
    return (uint64_t)trace_last_id(trace, table->stored_in) * USUAL_DEPTH;
}

static void *open_stacks(const struct table *table, struct table_source *source,
                         const struct table_bounds *bounds) {
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    scan->trace = source->trace;
    scan->next_stack = max_i64(1, bounds->of[ROLE_ID].least);
    // What shown_stack() gives is there for whoever asks for it.
    bool is_one = bounds->of[ROLE_ID].least == bounds->of[ROLE_ID].most;
    scan->last_stack = min_i64(is_one ? trace_last_id(source->trace, table->stored_in)
                                      : trace_last_recorded_stack(source->trace),
                               bounds->of[ROLE_ID].most);
    scan->last_depth = bounds->of[ROLE_DEPTH].most;
    return scan;
}

static bool start_next_stack(struct scan *scan) {
    if (scan->next_stack > scan->last_stack)
        return false;
    scan->row.stack = scan->caller = (uint32_t)scan->next_stack++;
    scan->row.depth = -1;
    scan->symbol_count = 0;
    return true;
}

static void step_to_caller(struct scan *scan) {
    const struct trace_stack *stack = trace_stack(scan->trace, scan->caller);
    scan->caller = stack->caller;
    scan->row.location = stack->location;
    scan->symbols = trace_symbols(scan->trace, stack->location, &scan->symbol_count);
}

static const void *next_frame(void *state) {
    struct scan *scan = state;
    bool is_exhausted = !scan->symbol_count && !scan->caller;
    if ((is_exhausted || scan->row.depth >= scan->last_depth) && !start_next_stack(scan))
        return NULL;
    if (!scan->symbol_count)
        step_to_caller(scan);
    scan->symbol_count--;
    scan->row.symbol = *scan->symbols++;
    scan->row.depth++;
    return &scan->row;
}

static const struct table_scanner scanner = {estimate_rows, open_stacks, next_frame, free, false};

static const struct trace_location *location_of(const struct trace *trace, const void *row) {
    return trace_location(trace, ((const struct stack_row *)row)->location);
}

static struct value module(const struct trace *trace, const void *row) {
    return value_unless_empty(trace_module(trace, location_of(trace, row)->module)->path);
}

static struct value module_offset(const struct trace *trace, const void *row) {
    return value_integer((int64_t)location_of(trace, row)->offset);
}

static struct value language(const struct trace *trace, const void *row) {
    return value_text(
        language_name(location_language(trace, ((const struct stack_row *)row)->location)));
}

static const struct table_column columns[] = {
    {"stack", COLUMN_MEMBER(struct stack_row, stack), .role = ROLE_ID},
    {"depth", COLUMN_MEMBER(struct stack_row, depth), .role = ROLE_DEPTH},
    {"function", COLUMN_MEMBER(struct stack_row, symbol.function)},
    {"file", COLUMN_MEMBER(struct stack_row, symbol.file), .is_optional = true},
    {"line", COLUMN_MEMBER(struct stack_row, symbol.line), .is_optional = true},
    {"inlined", COLUMN_MEMBER(struct stack_row, symbol.inlined)},
    {"module", VALUE_TEXT, .compute = module},
    {"module_offset", VALUE_INTEGER, .compute = module_offset},
    {"language", VALUE_TEXT, .compute = language},
};

const struct table stacks_table = {"stacks", "the frames of each stack; depth 0 is innermost",
                                   columns,  COUNT_OF(columns),
                                   &scanner, TRACE_STACKS};
