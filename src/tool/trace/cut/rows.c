// Copies the tables of events, each by its schema.
#include "trace/cut/cutter.h"

#include "trace/heap_writer.h"
#include "trace/labels.h"
#include "trace/loss_sums.h"
#include "trace/range.h"

#include <xxhash.h>

struct table {
    enum trace_table id;
    const struct schema *schema;
    const struct field *duration, *ended, *end_thread; // NULL where it has none
    struct held_rows *earlier;                         // of the previous part
};

static void renumber(struct cutter *cutter, const struct table *table, union any_row *row) {
    const struct schema *schema = table->schema;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++)
        if (field->refers_to)
            field_store(field, row,
                        cut_id(cutter, field->refers_to, (uint32_t)field_load(field, row)));
    row->event.time_ns = cut_time(cutter, row->event.time_ns);
}

static void add_event(struct cutter *cutter, enum trace_table table, const union any_row *row) {
    struct cut_counts *counts = &cutter->join->counts;
    trace_writer_add(cutter->writer, table, row);
    ++*(table == TRACE_SAMPLES ? &counts->samples : &counts->other_events);
}

// The same for both pieces of an event that a period's end has cut.
static uint64_t key_of(const struct table *table, const union any_row *row) {
    static const char *const names[] = {"site", "depth", "id", "context", "lock", "preempted"};
    uint64_t values[COUNT_OF(names) + 2] = {table->id};
    // A span may outlast the thread that began it.
    values[1] = table->end_thread ? 0 : row->event.thread;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct field *field = schema_field(table->schema, names[i]);
        // Each period names a lock anew.
        if (field && !(table->id == TRACE_LOCK_WAITS && field->refers_to))
            values[i + 2] = field_load(field, row);
    }
    return XXH3_64bits(values, sizeof values);
}

static void take_up(struct held_rows *earlier, const struct table *table, union any_row *row) {
    uint64_t number = map_remove(&earlier->by_key, key_of(table, row));
    if (!number)
        return;
    struct held_row *first = &earlier->rows.items[number - 1];
    field_store(table->duration, row,
                field_load(table->duration, row) + field_load(table->duration, &first->row));
    row->event = first->row.event;
    if (table->id == TRACE_CALLS)
        ((struct trace_call *)row)->inner_ns += ((struct trace_call *)&first->row)->inner_ns;
    first->table = 0;
}

static void hold(struct trace_join *join, const struct table *table, union any_row *row) {
    const struct schema *schema = table->schema;
    for (const struct field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        const char *text = field->coding == FIELD_TEXT
                               ? interner_keep(&join->texts, field_text(field, row))
                               : NULL;
        if (text)
            memcpy(row->bytes + field->offset, &text, sizeof text);
    }
    ARRAY_PUSH(&join->held.rows, (struct held_row){table->id, *row});
    map_put(&join->held.by_key, key_of(table, row), join->held.rows.count);
}

static bool goes_on(const struct cutter *cutter, const struct table *table,
                    const union any_row *row) {
    return cutter->goes_on && table->duration && !(table->ended && field_load(table->ended, row)) &&
           row->event.time_ns + (int64_t)field_load(table->duration, row) >=
               cutter->join->counts.dur_ns;
}

static void number_cpu_by_host(const struct trace_join *join, enum trace_table table,
                               union any_row *row) {
    uint32_t first = (join->host - 1) * CPUS_PER_HOST;
    if (table == TRACE_WAITS)
        ((struct trace_wait *)row)->cpu += first;
    else if (table == TRACE_SAMPLES && ((struct trace_sample *)row)->cpu_plus_1)
        ((struct trace_sample *)row)->cpu_plus_1 += first;
}

static void write_event(struct cutter *cutter, const struct table *table, union any_row *row) {
    bool is_carried = table->duration && cut_is_carried(cutter, row->event.time_ns);
    renumber(cutter, table, row);
    if (cutter->join->is_merge)
        number_cpu_by_host(cutter->join, table->id, row);
    if (is_carried)
        take_up(table->earlier, table, row);
    if (goes_on(cutter, table, row))
        hold(cutter->join, table, row);
    else
        add_event(cutter, table->id, row);
}

static void shorten(const struct cutter *cutter, const struct table *table, union any_row *row) {
    int64_t start_ns = row->event.time_ns;
    int64_t end_ns = start_ns + (int64_t)field_load(table->duration, row);
    uint64_t dur_ns = (uint64_t)(cut_time(cutter, end_ns) - cut_time(cutter, start_ns));
    field_store(table->duration, row, dur_ns);
    if (table->ended && end_ns > cutter->end_ns)
        field_store(table->ended, row, 0);
    if (table->end_thread && end_ns > cutter->end_ns)
        field_store(table->end_thread, row, 0);
    if (start_ns < cutter->range.from_ns && table->id == TRACE_GPU_ZONES)
        ((struct trace_gpu_zone *)row)->has_submit = false;
    if (start_ns < cutter->range.from_ns)
        row->event.thread = cut_thread_at(cutter, row->event.thread, start_ns);
}

// A call comes after those that it made. `sums` has their time, by thread and depth.
static void count_inner_calls(struct map *sums, uint32_t thread, struct trace_call *call) {
    uint64_t inner = map_pair_key(thread, call->depth + 1), own = map_pair_key(thread, call->depth);
    uint64_t inner_ns = map_get(sums, inner);
    call->inner_ns = (int64_t)min_u64(inner_ns, (uint64_t)call->dur_ns);
    if (inner_ns)
        map_remove(sums, inner);
    if (call->depth && call->dur_ns)
        map_put(sums, own, map_get(sums, own) + (uint64_t)call->dur_ns);
}

static void copy_table(struct cutter *cutter, const struct table *table) {
    struct map inner_sums = {0};
    struct trace_rows *rows = (table->duration ? trace_rows_open_touching : trace_rows_open)(
        cutter->trace, table->id, &cutter->range);
    for (const struct trace_event *next; (next = trace_rows_next(rows));) {
        // These only repeat what the previous part has.
        if ((table->id == TRACE_COUNTERS || table->id == TRACE_LOSSES) &&
            cut_is_carried(cutter, next->time_ns))
            continue;
        union any_row row;
        memcpy(&row, next, table->schema->row_size);
        if (table->duration)
            shorten(cutter, table, &row);
        if (table->id == TRACE_CALLS)
            count_inner_calls(&inner_sums, next->thread, (void *)&row);
        write_event(cutter, table, &row);
    }
    trace_rows_close(rows);
    map_free(&inner_sums);
}

// A counter keeps its value until it gets the next, so each starts with its last from before.
static void carry_counters(struct cutter *cutter, const struct table *table) {
    const struct trace *trace = cutter->trace;
    struct map places = {0}, names = {0};
    ARRAY(struct trace_counter) latest = {0};
    struct trace_filter before = {
        .from_ns = INT64_MIN, .to_ns = cutter->range.from_ns, .threads = cutter->range.threads};
    struct trace_rows *rows = trace_rows_open(cutter->trace, TRACE_COUNTERS, &before);
    for (const struct trace_counter *counter; (counter = trace_rows_next(rows));) {
        uint32_t process = trace_thread(trace, counter->thread)->process;
        if (trace_process(trace, process)->end_ns < before.to_ns)
            continue;
        uintptr_t name = (uintptr_t)trace_site(trace, counter->site)->name;
        if (!map_get(&names, name))
            map_put(&names, name, names.count + 1);
        uint64_t key = map_pair_key(process, (uint32_t)map_get(&names, name));
        if (!map_get(&places, key)) {
            ARRAY_PUSH(&latest, *counter);
            map_put(&places, key, latest.count);
        }
        struct trace_counter *kept = &latest.items[map_get(&places, key) - 1];
        *kept = counter->time_ns >= kept->time_ns ? *counter : *kept;
    }
    trace_rows_close(rows);
    ARRAY_EACH (counter, &latest) {
        union any_row row;
        memcpy(&row, counter, sizeof *counter);
        write_event(cutter, table, &row);
    }
    ARRAY_FREE(&latest);
    map_free(&places);
    map_free(&names);
}

// A loss is often noticed late, and one of heap events spoils all that follows. So none is left
// out: those outside the range are summed up at its edges. A period needs only the earlier ones of
// the heap.
static void sum_losses(struct cutter *cutter, int64_t from_ns, int64_t to_ns) {
    struct loss_sums sums = {0};
    struct trace_filter outside = {.from_ns = from_ns, .to_ns = to_ns};
    struct trace_rows *rows = trace_rows_open(cutter->trace, TRACE_LOSSES, &outside);
    for (const struct trace_loss *loss; (loss = trace_rows_next(rows));)
        if (!cutter->trace->is_cut_into_periods ||
            (from_ns == INT64_MIN && (strcmp(loss->kind, LOSS_HEAP_EVENTS) == 0 ||
                                      strcmp(loss->kind, LOSS_MISSED_FREES) == 0)))
            loss_sums_add(&sums, loss);
    trace_rows_close(rows);
    loss_sums_write(&sums, cutter->writer, cut_time(cutter, from_ns));
    loss_sums_free(&sums);
}

void cut_rows(struct cutter *cutter) {
    struct held_rows earlier = cutter->join->held;
    cutter->join->held = (struct held_rows){0};
    sum_losses(cutter, INT64_MIN, cutter->range.from_ns);
    for (enum trace_table id = TRACE_FIRST_EVENT_TABLE; id < TRACE_TABLE_LIMIT; id++) {
        const struct schema *schema = schema_of(id);
        if (!schema)
            continue;
        struct table table = {id,
                              schema,
                              schema_field(schema, "dur_ns"),
                              schema_field(schema, id == TRACE_LOCK_WAITS ? "acquired" : "ended"),
                              schema_field(schema, "end_thread"),
                              &earlier};
        if (id == TRACE_COUNTERS)
            carry_counters(cutter, &table);
        copy_table(cutter, &table);
    }
    sum_losses(cutter, cutter->range.to_ns, INT64_MAX);
    ARRAY_EACH (held, &earlier.rows)
        if (held->table)
            add_event(cutter, held->table, &held->row);
    ARRAY_FREE(&earlier.rows);
    map_free(&earlier.by_key);
}
