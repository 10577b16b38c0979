// Recognises in one part of a join the definitions of the parts before it.
#include "trace/cut/cutter.h"

#include "base/bytes.h"

#include <xxhash.h>

uint32_t *cut_shared_id(struct cutter *cutter, enum trace_table table, const union any_row *row) {
    const struct schema *schema = schema_of(table);
    struct shared_definitions *shared = &cutter->join->shared[table];
    struct bytes content = {0};
    for (const struct field *field = schema->fields + 1;
         field < schema->fields + schema->field_count; field++) {
        if (field->coding == FIELD_TEXT)
            bytes_put_string(&content, field_text(field, row));
        else
            bytes_put_varint(&content, field_load(field, row));
    }
    uint32_t number = interner_add(&shared->contents, content.items, content.count);
    ARRAY_FREE(&content);
    ARRAY_EXTEND(&shared->ids, number);
    return &shared->ids.items[number - 1];
}

// Fibers have no tid, and go by their names and their order. `seen` has the keys so far.
static uint64_t key_of_thread(struct cutter *cutter, const struct trace_thread *thread,
                              struct map *seen) {
    uint64_t key = map_pair_key(*cut_new_id(cutter, TRACE_PROCESSES, thread->process), thread->tid);
    if (thread->is_fiber)
        key = XXH3_64bits_withSeed(thread->name, strlen(thread->name), key);
    uint64_t rank = map_get(seen, key);
    map_put(seen, key, rank + 1);
    return XXH3_64bits_withSeed(&rank, sizeof rank, key);
}

static void resume(struct cutter *cutter, enum trace_table table, uint32_t id, uint64_t new_id) {
    if (!new_id)
        return;
    *cut_new_id(cutter, table, id) = (uint32_t)new_id;
    ARRAY_PUSH(&cutter->unwritten, (struct definition_id){table, id});
}

void cut_resume_tasks(struct cutter *cutter) {
    const struct trace *trace = cutter->trace;
    struct trace_join *join = cutter->join;
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        const struct trace_process *process = trace_process(trace, id);
        if (process->id && cut_is_carried(cutter, process->start_ns))
            resume(cutter, TRACE_PROCESSES, id, map_remove(&join->running_processes, process->pid));
    }
    struct map seen = {0};
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        if (thread->id && cut_is_carried(cutter, thread->start_ns))
            resume(cutter, TRACE_THREADS, id,
                   map_remove(&join->running_threads, key_of_thread(cutter, thread, &seen)));
    }
    map_free(&seen);
}

void cut_forget_shared(struct trace_join *join, enum trace_table table) {
    interner_free(&join->shared[table].contents);
    ARRAY_FREE(&join->shared[table].ids);
    join->shared[table] = (struct shared_definitions){0};
}

// The offsets in a script's module, and in generated code, hold only within one recording. A
// merge keeps its modules, so that a function is one row however many traces have it.
void cut_note_running_tasks(struct cutter *cutter) {
    const struct trace *trace = cutter->trace;
    struct trace_join *join = cutter->join;
    map_clear(&join->running_processes);
    map_clear(&join->running_threads);
    if (!cutter->goes_on) {
        for (enum trace_table table = 0; table < TRACE_FIRST_EVENT_TABLE; table++)
            if (!join->is_merge || (table != TRACE_MODULES && table != TRACE_CODE))
                cut_forget_shared(join, table);
        return;
    }
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        const struct trace_process *process = trace_process(trace, id);
        if (process->id && process->ending == TRACE_STILL_RUNNING)
            map_put(&join->running_processes, process->pid,
                    *cut_new_id(cutter, TRACE_PROCESSES, id));
    }
    struct map seen = {0};
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        if (thread->id && !thread->ended)
            map_put(&join->running_threads, key_of_thread(cutter, thread, &seen),
                    *cut_new_id(cutter, TRACE_THREADS, id));
    }
    map_free(&seen);
}

// Nothing is known of a task beyond its recording, so it ends with that unless the new trace does.
static void mend_process(struct cutter *cutter, struct trace_process *process) {
    ARRAY_EXTEND(&cutter->join->processes, (size_t)process->id + 1);
    struct trace_process *first = &cutter->join->processes.items[process->id];
    if (!first->id)
        *first = *process;
    process->start_ns = first->start_ns;
    process->parent = first->parent;
    if (process->ending == TRACE_STILL_RUNNING && !cutter->goes_on && !cutter->is_last)
        process->ending = TRACE_ENDED_UNSEEN;
}

static void mend_thread(struct cutter *cutter, struct trace_thread *thread) {
    ARRAY_EXTEND(&cutter->join->thread_starts_ns, (size_t)thread->id + 1);
    int64_t *start_plus_1 = &cutter->join->thread_starts_ns.items[thread->id];
    if (!*start_plus_1)
        *start_plus_1 = thread->start_ns + 1;
    thread->start_ns = *start_plus_1 - 1;
    thread->ended |= !cutter->goes_on && !cutter->is_last;
}

void cut_mend_task(struct cutter *cutter, enum trace_table table, union any_row *row) {
    if (table == TRACE_PROCESSES)
        mend_process(cutter, (void *)row);
    else if (table == TRACE_THREADS)
        mend_thread(cutter, (void *)row);
}
