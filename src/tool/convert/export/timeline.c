#include "convert/export/timeline.h"

#include "analysis/async/flows.h"
#include "analysis/async/span_lanes.h"
#include "analysis/calls/call_stats.h"
#include "analysis/calls/call_text.h"
#include "analysis/stack_walk.h"
#include "base/map.h"
#include "base/memory.h"
#include "trace/memory_parts.h"
#include "trace/schema.h"
#include "trace/zones.h"

enum {
    FIRST_MADE_UP_ID = 1 << 22, // no pid of Linux is as high
    DRAIN_BYTES = 256 << 10,
};

static uint32_t unique_id(struct map *taken, uint32_t wish) {
    uint64_t id = wish;
    for (uint64_t spare = FIRST_MADE_UP_ID + taken->count; !id || map_get(taken, id);)
        id = spare++;
    map_put(taken, id, 1);
    return (uint32_t)id;
}

struct timeline timeline_start(struct trace *trace, FILE *file) {
    uint32_t processes = trace_last_id(trace, TRACE_PROCESSES) + 1;
    uint32_t threads = trace_last_id(trace, TRACE_THREADS) + 1;
    struct timeline timeline = {.trace = trace,
                                .file = file,
                                .pids = memory_zeroed(processes, sizeof *timeline.pids),
                                .tids = memory_zeroed(threads, sizeof *timeline.tids)};
    struct map taken = {0};
    for (uint32_t id = 1; id < processes; id++)
        timeline.pids[id] = unique_id(&taken, trace_process(trace, id)->pid);
    map_clear(&taken);
    for (uint32_t id = 1; id < threads; id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        bool is_main = thread->tid == trace_process(trace, thread->process)->pid;
        timeline.tids[id] =
            unique_id(&taken, is_main ? timeline.pids[thread->process] : thread->tid);
    }
    map_free(&taken);
    return timeline;
}

static void write_out(struct timeline *timeline) {
    if (timeline->out.count)
        fwrite(timeline->out.items, 1, timeline->out.count, timeline->file);
    timeline->out.count = 0;
}

void timeline_drain(struct timeline *timeline) {
    if (timeline->out.count >= DRAIN_BYTES)
        write_out(timeline);
}

void timeline_finish(struct timeline *timeline) {
    write_out(timeline);
    ARRAY_FREE(&timeline->out);
    free(timeline->pids);
    free(timeline->tids);
}

static struct value innermost_function(const struct trace *trace, uint32_t stack) {
    struct stack_walk walk = stack_walk_of(trace, stack);
    return stack_walk_next(&walk) ? value_text(walk.symbol->function) : value_null();
}

size_t zone_details(const struct trace *trace, const struct trace_zone *zone,
                    struct detail details[ZONE_DETAILS]) {
    size_t count = 0;
    if (zone->text)
        details[count++] = (struct detail){"text", value_text(zone->text)};
    if (zone->has_value)
        details[count++] = (struct detail){"value", value_integer(zone->value)};
    if (zone->stack)
        details[count++] = (struct detail){"stack", innermost_function(trace, zone->stack)};
    if (!zone->ended)
        details[count++] = (struct detail){"ended", value_boolean(false)};
    return count;
}

static struct value value_of(const struct timeline *timeline, const struct field *field,
                             const void *row) {
    if (field->coding == FIELD_TEXT)
        return value_unless_empty(field_text(field, row));
    uint64_t number = field_load(field, row);
    if (field->coding == FIELD_REAL) {
        struct value real = value_real(0);
        memcpy(&real.real, &number, sizeof real.real);
        return real;
    }
    if (field->refers_to == TRACE_SITES)
        return value_unless_empty(trace_site(timeline->trace, (uint32_t)number)->name);
    if (field->refers_to == TRACE_STACKS)
        return innermost_function(timeline->trace, (uint32_t)number);
    if (field->refers_to == TRACE_THREADS)
        return value_unless_zero(timeline->tids[number]);
    return value_integer((int64_t)number);
}

// The fields of a table that are more than details; NULL where it has none.
struct roles {
    const struct schema *schema;
    const struct field *site, *duration;
};

static void add_detail(struct moment *moment, const char *key, struct value value) {
    if (value.type != VALUE_NULL)
        moment->details[moment->detail_count++] = (struct detail){key, value};
}

static void add_details(const struct timeline *timeline, const struct roles *roles, const void *row,
                        struct moment *moment) {
    const size_t after_time_and_thread = 2;
    for (size_t i = after_time_and_thread; i < roles->schema->field_count; i++) {
        const struct field *field = &roles->schema->fields[i];
        if (field != roles->site && field != roles->duration)
            add_detail(moment, field->name, value_of(timeline, field, row));
    }
}

// The texts last until the next call.
static void add_call_details(const struct trace *trace, const struct trace_call *call,
                             struct moment *moment) {
    static char arguments[CALL_TEXT_BYTES], result[CALL_TEXT_BYTES];
    add_detail(moment, "args", call_arguments_text(trace, call, arguments));
    add_detail(moment, "result", call_result(trace, call, result));
    add_detail(moment, "stack", innermost_function(trace, call->stack));
    if (!call->ended)
        add_detail(moment, "ended", value_boolean(false));
}

static void describe(const struct timeline *timeline, const struct roles *roles, const void *row,
                     struct moment *moment) {
    struct value site = roles->site ? value_of(timeline, roles->site, row) : value_null();
    moment->name = site.type == VALUE_TEXT ? site.text : moment->category;
    moment->kind = roles->duration ? MOMENT_SPAN : MOMENT_INSTANT;
    moment->dur_ns =
        roles->duration ? (int64_t)(field_load(roles->duration, row) % TRACE_TIME_LIMIT) : 0;
    if (moment->table == TRACE_SAMPLES) {
        moment->kind = MOMENT_SAMPLE;
        moment->stack = ((const struct trace_sample *)row)->stack;
    } else if (moment->table == TRACE_COUNTERS) {
        moment->kind = MOMENT_COUNTER;
        moment->value = ((const struct trace_counter *)row)->value;
    } else if (moment->table == TRACE_MESSAGES) {
        const struct trace_message *message = row;
        moment->name = message->text;
        add_detail(moment, "stack", innermost_function(timeline->trace, message->stack));
        add_detail(moment, "severity", value_unless_empty(message->severity));
        add_detail(moment, "file", value_unless_empty(message->file));
        add_detail(moment, "line", value_unless_zero(message->line));
    } else if (moment->table == TRACE_CALLS) {
        add_call_details(timeline->trace, row, moment);
    } else if (moment->table == TRACE_GPU_ZONES) {
        const struct trace_gpu_zone *zone = row;
        add_detail(moment, "context", value_integer(zone->context));
        add_detail(moment, "api", value_text(gpu_api_name(zone->api)));
        add_detail(moment, "kind", value_text(gpu_kind_name(zone->kind)));
        add_detail(moment, "queue",
                   value_unless_empty(trace_site(timeline->trace, zone->device)->name));
        add_detail(moment, "queued_ns",
                   zone->has_submit ? value_integer(zone->queued_ns) : value_null());
    } else {
        add_details(timeline, roles, row, moment);
    }
    if (moment->table == TRACE_FIBER_RUNS)
        moment->name =
            trace_thread(timeline->trace, ((const struct trace_fiber_run *)row)->fiber)->name;
    if (moment->table == TRACE_FRAME_MARKS && !((const struct trace_frame_mark *)row)->step)
        moment->detail_count = 0;
    if (moment->table == TRACE_WAITS)
        moment->name = ((const struct trace_wait *)row)->preempted ? "preempted" : "blocked";
}

// On the fiber, if there is one, since other tools tie a step to the zone around it.
static void walk_flows(struct timeline *timeline,
                       void (*visit)(void *context, const struct moment *), void *context) {
    struct flows flows = flows_load(timeline->trace);
    ARRAY_EACH (step, &flows) {
        visit(context, &(struct moment){.kind = MOMENT_FLOW,
                                        .table = TRACE_FLOW_STEPS,
                                        .category = "flows",
                                        .name = step->name,
                                        .thread = flow_step_track(step),
                                        .time_ns = step->time_ns,
                                        .flow = step->flow,
                                        .step = step->step ? step->role : TRACE_STEP_FIRST,
                                        .details = {{"id", value_integer((int64_t)step->id)}},
                                        .detail_count = 1});
        timeline_drain(timeline);
    }
    ARRAY_FREE(&flows);
}

// Each part is a counter.
static void walk_memory(struct timeline *timeline,
                        void (*visit)(void *context, const struct moment *), void *context) {
#define AS_COUNTER(name, title) "resident: " #name,
    static const char *const names[] = {MEMORY_PARTS(AS_COUNTER)};
    struct trace_rows *rows = trace_rows_open(timeline->trace, TRACE_MEMORY, &TRACE_EVERYTHING);
    for (const struct trace_memory *row; (row = trace_rows_next(rows)); timeline_drain(timeline))
        for (enum memory_part part = 0; part < MEMORY_PART_COUNT; part++)
            visit(context, &(struct moment){.kind = MOMENT_COUNTER,
                                            .table = TRACE_MEMORY,
                                            .category = "memory",
                                            .name = names[part],
                                            .thread = row->thread,
                                            .time_ns = row->time_ns,
                                            .value = (double)memory_part_bytes(row, part)});
    trace_rows_close(rows);
}

void timeline_walk(struct timeline *timeline, void (*visit)(void *context, const struct moment *),
                   void *context) {
    struct span_lanes lanes = {.trace = timeline->trace};
    for (unsigned table = TRACE_FIRST_EVENT_TABLE; table < TRACE_TABLE_LIMIT; table++) {
        const struct schema *schema = schema_of(table);
        if (!schema || !schema->is_exported)
            continue;
        struct roles roles = {schema, schema_reference(schema, TRACE_SITES),
                              schema_field(schema, "dur_ns")};
        if (table == TRACE_STALLS)
            roles.site = NULL; // or it would pass for the zone that it held up
        struct trace_rows *rows = trace_rows_open(timeline->trace, table, &TRACE_EVERYTHING);
        for (const struct trace_event *event; (event = trace_rows_next(rows));) {
            struct moment moment = {.table = table,
                                    .category = schema->name,
                                    .thread = event->thread,
                                    .time_ns = event->time_ns};
            describe(timeline, &roles, event, &moment);
            if (table == TRACE_SPANS)
                moment.lane = span_lanes_place(&lanes, (const struct trace_span *)event) + 1;
            visit(context, &moment);
            timeline_drain(timeline);
        }
        trace_rows_close(rows);
    }
    span_lanes_free(&lanes);
    walk_flows(timeline, visit, context);
    walk_memory(timeline, visit, context);
}
