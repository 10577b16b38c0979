#include "trace/schema.h"

#include "base/array.h"

// Each list below defines ROW for these.
#define FIELD(coding, name, table)                                                                 \
    { coding, offsetof(ROW, name), sizeof(((ROW *)0)->name), table, #name }
#define NUMBER(name) FIELD(FIELD_NUMBER, name, 0)
#define DELTA(name) FIELD(FIELD_DELTA, name, 0)
#define REAL(name) FIELD(FIELD_REAL, name, 0)
#define TEXT(name) FIELD(FIELD_TEXT, name, 0)
#define ID_OF(table, name) FIELD(FIELD_NUMBER, name, table)
#define NEARBY_ID_OF(table, name) FIELD(FIELD_DELTA, name, table)
#define EVENT DELTA(time_ns), NEARBY_ID_OF(TRACE_THREADS, thread)
#define SCHEMA(name, ...)                                                                          \
    static const struct field name##_fields[] = {__VA_ARGS__};                                     \
    static const struct schema name = {name##_fields, COUNT_OF(name##_fields), sizeof(ROW), #name}

#define ROW struct trace_info
SCHEMA(info, TEXT(key), TEXT(value));
#undef ROW

#define ROW struct trace_process
SCHEMA(processes, DELTA(id), DELTA(pid), NEARBY_ID_OF(TRACE_PROCESSES, parent), NUMBER(ending),
       NUMBER(status), DELTA(start_ns), DELTA(end_ns), TEXT(command), TEXT(untraced),
       TEXT(blind_spot), TEXT(unscanned), NUMBER(paused_ns), NUMBER(resumed_ns));
#undef ROW

#define ROW struct trace_thread
SCHEMA(threads, DELTA(id), NEARBY_ID_OF(TRACE_PROCESSES, process), DELTA(tid), NUMBER(ended),
       DELTA(start_ns), DELTA(end_ns), TEXT(name), NUMBER(is_fiber),
       NEARBY_ID_OF(TRACE_THREADS, groups_of));
#undef ROW

#define ROW struct trace_site
SCHEMA(sites, DELTA(id), NUMBER(line), NUMBER(color), TEXT(name), TEXT(file), TEXT(function),
       NEARBY_ID_OF(TRACE_LOCATIONS, location));
#undef ROW

#define ROW struct trace_module
SCHEMA(modules, DELTA(id), TEXT(path), TEXT(build_id), TEXT(fingerprint));
#undef ROW

#define ROW struct trace_location
SCHEMA(locations, DELTA(id), ID_OF(TRACE_MODULES, module), NUMBER(offset));
#undef ROW

#define ROW struct trace_stack
SCHEMA(stacks, DELTA(id), NEARBY_ID_OF(TRACE_STACKS, caller), ID_OF(TRACE_LOCATIONS, location));
#undef ROW

#define ROW struct trace_symbol
SCHEMA(symbols, NEARBY_ID_OF(TRACE_LOCATIONS, location), NUMBER(depth), NUMBER(inlined),
       NUMBER(line), TEXT(function), TEXT(file));
#undef ROW

#define ROW struct trace_pool
SCHEMA(pools, DELTA(id), NUMBER(kind), NUMBER(sample_bytes), TEXT(name));
#undef ROW

#define ROW struct trace_sample
SCHEMA(samples, EVENT, ID_OF(TRACE_STACKS, stack), NUMBER(complete), NUMBER(in_kernel),
       DELTA(weight_ns), NUMBER(by_timer));
#undef ROW

#define ROW struct trace_unsampled_time
SCHEMA(unsampled_time, EVENT, NUMBER(kernel_ns));
#undef ROW

#define ROW struct trace_wait
SCHEMA(waits, EVENT, NUMBER(preempted), NUMBER(dur_ns), NUMBER(ended), NUMBER(cpu),
       ID_OF(TRACE_STACKS, stack), NUMBER(complete), NEARBY_ID_OF(TRACE_THREADS, waker),
       NUMBER(origin), NUMBER(woken));
#undef ROW

#define ROW struct trace_lock_wait
SCHEMA(lock_waits, EVENT, ID_OF(TRACE_STACKS, stack), DELTA(lock), NUMBER(dur_ns), NUMBER(acquired),
       ID_OF(TRACE_SITES, site), NEARBY_ID_OF(TRACE_THREADS, owner), ID_OF(TRACE_STACKS, taken_at));
#undef ROW

#define ROW struct trace_lock_release
SCHEMA(lock_releases, EVENT, ID_OF(TRACE_STACKS, stack), DELTA(lock),
       ID_OF(TRACE_STACKS, taken_at));
#undef ROW

#define ROW struct trace_blocking_call
SCHEMA(blocking_calls, EVENT, ID_OF(TRACE_STACKS, stack), NUMBER(dur_ns), NUMBER(complete),
       NUMBER(timeout_ns));
#undef ROW

#define ROW struct trace_frame_mark
SCHEMA(frame_marks, EVENT, ID_OF(TRACE_SITES, site), NUMBER(step));
#undef ROW

#define ROW struct trace_counter
SCHEMA(counters, EVENT, ID_OF(TRACE_SITES, site), REAL(value));
#undef ROW

#define ROW struct trace_message
SCHEMA(messages, EVENT, TEXT(text), ID_OF(TRACE_STACKS, stack));
#undef ROW

#define ROW struct trace_stall
SCHEMA(stalls, EVENT, ID_OF(TRACE_SITES, site), NUMBER(dur_ns));
#undef ROW

#define ROW struct trace_loss
SCHEMA(losses, EVENT, NUMBER(count), TEXT(kind));
#undef ROW

#define ROW struct trace_call
SCHEMA(calls, EVENT, ID_OF(TRACE_SITES, site), NUMBER(dur_ns), NUMBER(inner_ns), NUMBER(depth),
       NUMBER(ended), ID_OF(TRACE_STACKS, stack), TEXT(arguments), TEXT(result));
#undef ROW

#define ROW struct trace_gpu_zone
SCHEMA(gpu_zones, EVENT, NUMBER(context), ID_OF(TRACE_SITES, site), NUMBER(kind), NUMBER(depth),
       NUMBER(dur_ns));
#undef ROW

#define ROW struct trace_load
SCHEMA(loads, EVENT, TEXT(path));
#undef ROW

#define ROW struct trace_fiber_run
SCHEMA(fiber_runs, EVENT, NEARBY_ID_OF(TRACE_THREADS, fiber), NUMBER(dur_ns), DELTA(id),
       NUMBER(is_first));
#undef ROW

#define ROW struct trace_span
SCHEMA(spans, EVENT, ID_OF(TRACE_SITES, site), NUMBER(dur_ns), DELTA(id), NUMBER(ended),
       NEARBY_ID_OF(TRACE_THREADS, end_thread), TEXT(text));
#undef ROW

#define ROW struct trace_flow_step
SCHEMA(flow_steps, EVENT, ID_OF(TRACE_SITES, site), DELTA(id), NUMBER(step),
       NEARBY_ID_OF(TRACE_THREADS, fiber));
#undef ROW

static const struct schema *const schemas[TRACE_TABLE_LIMIT] = {
    [TRACE_INFO] = &info,
    [TRACE_PROCESSES] = &processes,
    [TRACE_THREADS] = &threads,
    [TRACE_SITES] = &sites,
    [TRACE_MODULES] = &modules,
    [TRACE_LOCATIONS] = &locations,
    [TRACE_STACKS] = &stacks,
    [TRACE_SYMBOLS] = &symbols,
    [TRACE_POOLS] = &pools,
    [TRACE_SAMPLES] = &samples,
    [TRACE_UNSAMPLED_TIME] = &unsampled_time,
    [TRACE_FRAME_MARKS] = &frame_marks,
    [TRACE_COUNTERS] = &counters,
    [TRACE_MESSAGES] = &messages,
    [TRACE_STALLS] = &stalls,
    [TRACE_LOSSES] = &losses,
    [TRACE_WAITS] = &waits,
    [TRACE_LOCK_WAITS] = &lock_waits,
    [TRACE_LOCK_RELEASES] = &lock_releases,
    [TRACE_BLOCKING_CALLS] = &blocking_calls,
    [TRACE_CALLS] = &calls,
    [TRACE_GPU_ZONES] = &gpu_zones,
    [TRACE_LOADS] = &loads,
    [TRACE_FIBER_RUNS] = &fiber_runs,
    [TRACE_SPANS] = &spans,
    [TRACE_FLOW_STEPS] = &flow_steps,
};

const struct schema *schema_of(unsigned table) {
    return table < TRACE_TABLE_LIMIT ? schemas[table] : NULL;
}

const struct field *schema_field(const struct schema *schema, const char *name) {
    for (size_t i = 0; i < schema->field_count; i++)
        if (strcmp(schema->fields[i].name, name) == 0)
            return &schema->fields[i];
    return NULL;
}

const struct field *schema_reference(const struct schema *schema, enum trace_table table) {
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].refers_to == table)
            return &schema->fields[i];
    return NULL;
}
