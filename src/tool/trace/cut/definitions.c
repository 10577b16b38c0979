// Numbers the definitions of a cut anew, in order of first use.
#include "trace/cut/cutter.h"

#include "base/date.h"
#include "base/memory.h"
#include "trace/counted_events.h"
#include "trace/cpu_remainder.h"
#include "trace/function_code.h"
#include "trace/heap_writer.h"

#include <inttypes.h>

uint32_t *cut_new_id(struct cutter *cutter, enum trace_table table, uint32_t id) {
    if (!cutter->new_ids[table])
        cutter->new_ids[table] =
            memory_zeroed((size_t)trace_last_id(cutter->trace, table) + 1, sizeof(uint32_t));
    return &cutter->new_ids[table][id];
}

static void assign(struct cutter *cutter, enum trace_table table, uint32_t id) {
    *cut_new_id(cutter, table, id) = ++cutter->join->last_new_ids[table];
    ARRAY_PUSH(&cutter->unwritten, (struct definition_id){table, id});
}

static void write_symbols(struct cutter *cutter, uint32_t location, uint32_t new_location) {
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(cutter->trace, location, &count);
    for (size_t i = 0; i < count; i++) {
        struct trace_symbol symbol = symbols[i];
        symbol.location = new_location;
        trace_writer_add(cutter->writer, TRACE_SYMBOLS, &symbol);
    }
}

static uint32_t number(struct cutter *cutter, enum trace_table table, uint32_t id);

// NOLINTBEGIN(misc-no-recursion): at most from a stack or a site through a location to a module
static void renumber_references(struct cutter *cutter, enum trace_table table, union any_row *row) {
    const struct schema *schema = schema_of(table);
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++)
        if (field->refers_to)
            field_store(field, row,
                        number(cutter, field->refers_to, (uint32_t)field_load(field, row)));
}

static void add_row(struct cutter *cutter, struct definition_id old, const union any_row *row) {
    trace_writer_add(cutter->writer, old.table, row);
    if (old.table == TRACE_LOCATIONS)
        write_symbols(cutter, old.id, row->id);
}

// Periods have most of these in common.
static void assign_or_share(struct cutter *cutter, enum trace_table table, uint32_t id) {
    if (cutter->is_alone ||
        (table != TRACE_SITES && table != TRACE_MODULES && table != TRACE_LOCATIONS &&
         table != TRACE_STACKS && table != TRACE_CODE)) {
        assign(cutter, table, id);
        return;
    }
    union any_row row;
    memcpy(&row, trace_definition(cutter->trace, table, id), schema_of(table)->row_size);
    renumber_references(cutter, table, &row);
    uint32_t *shared = cut_shared_id(cutter, table, &row);
    if (!*shared) {
        row.id = *shared = ++cutter->join->last_new_ids[table];
        add_row(cutter, (struct definition_id){table, id}, &row);
    }
    *cut_new_id(cutter, table, id) = *shared;
}

// A caller must have the smaller id, and a stack may be too deep for recursion.
static void assign_with_callers(struct cutter *cutter, uint32_t stack) {
    for (; stack && !*cut_new_id(cutter, TRACE_STACKS, stack);
         stack = trace_stack(cutter->trace, stack)->caller)
        ARRAY_PUSH(&cutter->callers, stack);
    while (cutter->callers.count)
        assign_or_share(cutter, TRACE_STACKS, cutter->callers.items[--cutter->callers.count]);
}

static uint32_t number(struct cutter *cutter, enum trace_table table, uint32_t id) {
    uint32_t *new_id = cut_new_id(cutter, table, id);
    if (!id || *new_id)
        return *new_id;
    if (table == TRACE_POOLS) {
        const struct trace_pool *pool = trace_pool(cutter->trace, id);
        *new_id = heap_pool_id(cutter->writer, pool->kind, pool->name, pool->sample_bytes);
    } else if (table == TRACE_STACKS) {
        assign_with_callers(cutter, id);
    } else if (table == TRACE_HOSTS && (cutter->continues || cutter->join->is_merge) &&
               cutter->join->host) {
        *new_id = cutter->join->host;
    } else {
        assign_or_share(cutter, table, id);
    }
    if (table == TRACE_HOSTS)
        cutter->join->host = *new_id;
    return *new_id;
}
// NOLINTEND(misc-no-recursion)

static void fit_process(struct cutter *cutter, union any_row *row) {
    struct trace_process process;
    memcpy(&process, row, sizeof process);
    if (process.end_ns > cutter->end_ns)
        process.ending = TRACE_STILL_RUNNING, process.status = 0;
    // In a flight recording, a parent's id may have gone to a later process.
    if (!*cut_new_id(cutter, TRACE_PROCESSES, process.parent) ||
        trace_process(cutter->trace, process.parent)->start_ns >
            max_i64(process.start_ns, cutter->range.from_ns))
        process.parent = 0;
    process.paused_ns = process.resumed_ns = 0; // its waits are copied as they were read
    process.start_ns = cut_time(cutter, process.start_ns);
    process.end_ns = cut_time(cutter, process.end_ns);
    memcpy(row, &process, sizeof process);
}

static void fit_thread(const struct cutter *cutter, union any_row *row) {
    struct trace_thread thread;
    memcpy(&thread, row, sizeof thread);
    thread.ended &= thread.end_ns <= cutter->end_ns;
    thread.start_ns = cut_time(cutter, thread.start_ns);
    thread.end_ns = cut_time(cutter, thread.end_ns);
    memcpy(row, &thread, sizeof thread);
}

// A damaged file may have any reading, so this wraps.
static int64_t moved_clock(int64_t reading_ns, int64_t by_ns) {
    return (int64_t)((uint64_t)reading_ns + (uint64_t)by_ns);
}

static void fit_host(const struct cutter *cutter, union any_row *row) {
    struct trace_host host;
    memcpy(&host, row, sizeof host);
    host.wall_ns = moved_clock(host.wall_ns, cutter->range.from_ns - cutter->start_ns);
    host.monotonic_ns = moved_clock(host.monotonic_ns, cutter->range.from_ns - cutter->start_ns);
    memcpy(row, &host, sizeof host);
}

static void write_row(struct cutter *cutter, struct definition_id old) {
    const struct schema *schema = schema_of(old.table);
    union any_row row;
    memcpy(&row, trace_definition(cutter->trace, old.table, old.id), schema->row_size);
    if (old.table == TRACE_PROCESSES)
        fit_process(cutter, &row);
    else if (old.table == TRACE_THREADS)
        fit_thread(cutter, &row);
    else if (old.table == TRACE_HOSTS)
        fit_host(cutter, &row);
    row.id = *cut_new_id(cutter, old.table, old.id);
    renumber_references(cutter, old.table, &row);
    if (old.table == TRACE_PROCESSES && cutter->join->is_merge) {
        ((struct trace_process *)&row)->host = cutter->join->host;
        ((struct trace_process *)&row)->labels = cutter->join->labels;
    }
    if (!cutter->is_alone)
        cut_mend_task(cutter, old.table, &row);
    add_row(cutter, old, &row);
}

static void write_unwritten(struct cutter *cutter) {
    for (size_t i = 0; i < cutter->unwritten.count; i++)
        write_row(cutter, cutter->unwritten.items[i]);
    cutter->unwritten.count = 0;
}

uint32_t cut_id(struct cutter *cutter, enum trace_table table, uint32_t id) {
    uint32_t new_id = number(cutter, table, id);
    write_unwritten(cutter);
    return new_id;
}

// NULL for a fact that does not say when time 0 was.
static char *moved_origin(const struct trace_info *fact, int64_t by_ns) {
    if (strcmp(fact->key, "origin_ns") == 0)
        return string_format("%" PRId64, moved_clock(strtoll(fact->value, NULL, 10), by_ns));
    int64_t started;
    return strcmp(fact->key, "started") == 0 && date_parse(fact->value, &started)
               ? date_format(started + by_ns / NS_PER_S)
               : NULL;
}

// Each period repeats the notes of those before it, and has one on the zones at its edges.
static bool is_new_in_join(struct trace_join *join, const struct trace_info *fact) {
    size_t known = join->notes.strings.count;
    if (strcmp(fact->key, "note") != 0)
        return !join->has_parts;
    return !strstr(fact->value, SHORTENING_WORDS) &&
           interner_add(&join->notes, fact->value, strlen(fact->value)) > known;
}

static void write_fact(struct cutter *cutter, struct trace_info fact) {
    if (cutter->join->is_merge || (!cutter->is_alone && !is_new_in_join(cutter->join, &fact)))
        return;
    bool is_whole = cutter->is_alone && !cutter->range.threads && cutter->range.from_ns <= 0 &&
                    cutter->range.to_ns >= trace_end_ns(cutter->trace);
    if (!is_whole &&
        (strcmp(fact.key, CPU_TIME_KEY) == 0 || strcmp(fact.key, COUNTED_TOTAL_KEY) == 0))
        return;
    char *moved = moved_origin(&fact, cutter->range.from_ns);
    fact.value = moved ? moved : fact.value;
    trace_writer_add(cutter->writer, TRACE_INFO, &fact);
    free(moved);
}

static bool lived_in_range(const struct cutter *cutter, int64_t start_ns, int64_t end_ns) {
    return start_ns < cutter->range.to_ns && end_ns >= cutter->range.from_ns;
}

void cut_definitions_start(struct cutter *cutter) {
    const struct trace *trace = cutter->trace;
    const struct trace_info *fact;
    for (size_t i = 0; (fact = trace_info_row(trace, i)); i++)
        write_fact(cutter, *fact);
    if (!trace_info(trace, "origin_ns", 0))
        write_fact(cutter, (struct trace_info){"origin_ns", "0"});
    if (cutter->continues)
        cut_resume_tasks(cutter);
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        const struct trace_process *process = trace_process(trace, id);
        if (process->id && !cutter->range.threads &&
            lived_in_range(cutter, process->start_ns, process->end_ns))
            number(cutter, TRACE_PROCESSES, id);
    }
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        if (thread->id && trace_filter_has_thread(&cutter->range, id) &&
            lived_in_range(cutter, thread->start_ns, thread->end_ns))
            number(cutter, TRACE_THREADS, id);
    }
    write_unwritten(cutter);
}

void cut_code(struct cutter *cutter) {
    struct trace *trace = cutter->trace;
    for (uint32_t id = 1;
         trace_last_id(trace, TRACE_CODE) && id <= trace_last_id(trace, TRACE_LOCATIONS); id++) {
        const struct trace_location *location = trace_location(trace, id);
        const struct trace_code *code =
            *cut_new_id(cutter, TRACE_LOCATIONS, id)
                ? trace_code_at(trace, location->module, location->offset)
                : NULL;
        if (code)
            cut_id(cutter, TRACE_CODE, code->id);
    }
}

void cut_definitions_free(struct cutter *cutter) {
    for (unsigned table = 0; table < TRACE_FIRST_EVENT_TABLE; table++)
        free(cutter->new_ids[table]);
    ARRAY_FREE(&cutter->unwritten);
    ARRAY_FREE(&cutter->callers);
}
