#include "analysis/async/flows.h"
#include "tables/list_scan.h"
#include "tables/table.h"

static void *open_steps(const struct table *table, struct table_source *source,
                        const struct table_bounds *bounds) {
    (void)table, (void)bounds;
    if (!source->flows.count) {
        source->flows = flows_load(source->trace);
        flows_find_zones(&source->flows, source->trace);
    }
    return LIST_SCAN_OPEN(&source->flows, false);
}

static const struct table_scanner scanner = {table_count_stored_rows, open_steps, list_scan_next,
                                             list_scan_close, true};

static struct value role(const struct trace *trace, const void *row) {
    (void)trace;
    static const char *const names[] = {
        [TRACE_STEP_FIRST] = "begin", [TRACE_STEP_BETWEEN] = "step", [TRACE_STEP_LAST] = "end"};
    return value_text(names[((const struct flow_step *)row)->role]);
}

static struct value since(const struct trace *trace, const void *row) {
    (void)trace;
    const struct flow_step *step = row;
    return step->step ? value_integer(step->since_ns) : value_null();
}

static struct value zone(const struct trace *trace, const void *row) {
    uint32_t site = ((const struct flow_step *)row)->site;
    return site ? value_text(trace_site(trace, site)->name) : value_null();
}

static const struct table_column columns[] = {
    {"flow", COLUMN_MEMBER(struct flow_step, flow)},
    {"step", COLUMN_MEMBER(struct flow_step, step)},
    {"name", COLUMN_MEMBER(struct flow_step, name)},
    {"id", VALUE_INTEGER, COLUMN_BITS(struct flow_step, id)},
    {"role", VALUE_TEXT, .compute = role},
    {"thread", COLUMN_MEMBER(struct flow_step, thread), .is_optional = true},
    {"fiber", COLUMN_MEMBER(struct flow_step, fiber), .is_optional = true},
    {"time_ns", COLUMN_MEMBER(struct flow_step, time_ns)},
    {"since_ns", VALUE_INTEGER, .compute = since},
    {"zone", VALUE_TEXT, .compute = zone},
};

const struct table flows_table = {"flows",  "each step of a request through threads and processes",
                                  columns,  COUNT_OF(columns),
                                  &scanner, TRACE_FLOW_STEPS};
