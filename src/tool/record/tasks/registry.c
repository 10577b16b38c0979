#include "record/tasks/registry.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/tasks/task_facts.h"

#include <string.h>

struct thread *registry_thread(const struct tasks *tasks, uint32_t id) {
    return map_get_pointer(&tasks->threads, id);
}

struct process *registry_process(const struct tasks *tasks, uint32_t id) {
    return map_get_pointer(&tasks->processes, id);
}

struct thread *registry_thread_at(const struct tasks *tasks, uint32_t tid, int64_t time_ns) {
    struct thread *thread = registry_thread(tasks, (uint32_t)map_get(&tasks->threads_by_tid, tid));
    while (thread && thread->row.start_ns > time_ns && registry_thread(tasks, thread->earlier))
        thread = registry_thread(tasks, thread->earlier);
    return thread;
}

struct process *registry_process_at(const struct tasks *tasks, uint32_t pid, int64_t time_ns) {
    struct process *process =
        registry_process(tasks, (uint32_t)map_get(&tasks->processes_by_pid, pid));
    while (process && process->row.start_ns > time_ns && registry_process(tasks, process->earlier))
        process = registry_process(tasks, process->earlier);
    return process;
}

struct process *registry_living_process(const struct tasks *tasks, uint32_t pid, int64_t time_ns) {
    struct process *process = registry_process_at(tasks, pid, time_ns);
    return process && process->row.start_ns <= time_ns &&
                   (process->row.ending == TRACE_STILL_RUNNING || process->row.end_ns >= time_ns)
               ? process
               : NULL;
}

static void touch_thread(struct tasks *tasks, struct thread *thread) {
    if (!thread->is_dirty)
        ARRAY_PUSH(&tasks->dirty_threads, thread->row.id);
    thread->is_dirty = true;
}

static void touch_process(struct tasks *tasks, struct process *process) {
    if (!process->is_dirty)
        ARRAY_PUSH(&tasks->dirty_processes, process->row.id);
    process->is_dirty = true;
}

static void replace_text(const char **text, const char *with) {
    char *copy = string_copy(with);
    free((char *)*text);
    *text = copy;
}

static void key_thread(struct tasks *tasks, struct thread *thread) {
    thread->earlier = (uint32_t)map_get(&tasks->threads_by_tid, thread->row.tid);
    map_put(&tasks->threads_by_tid, thread->row.tid, thread->row.id);
}

struct thread *registry_claim_first_thread(struct tasks *tasks, const struct process *process,
                                           uint32_t tid) {
    struct thread *thread = registry_thread(tasks, process->first_thread);
    if (task_conventions.first_thread_has_pid || !thread || thread->row.tid != process->row.pid)
        return NULL;
    if (map_get(&tasks->threads_by_tid, thread->row.tid) == thread->row.id)
        map_remove(&tasks->threads_by_tid, thread->row.tid);
    thread->row.tid = tid;
    key_thread(tasks, thread);
    touch_thread(tasks, thread);
    return thread;
}

// Rows are written at once, so that every event in the file has its thread before it.
struct thread *registry_add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
                                   bool is_keyed, int64_t time_ns) {
    struct thread *thread = registry_claim_first_thread(tasks, process, tid);
    if (thread)
        return thread;
    thread = memory_zeroed(1, sizeof *thread);
    uint32_t id = trace_writer_new_id(tasks->writer, TRACE_THREADS, &tasks->last_thread);
    tasks->recent_threads[tasks->counts.threads++ % RECENT_THREADS] = id;
    thread->row = (struct trace_thread){.id = id,
                                        .process = process->row.id,
                                        .tid = tid,
                                        .start_ns = time_ns,
                                        .name = string_copy(process->name)};
    INVARIANT(!registry_thread(tasks, id)); // an id is free only once it is forgotten
    map_put(&tasks->threads, thread->row.id, (uintptr_t)thread);
    if ((thread->is_keyed = is_keyed)) {
        key_thread(tasks, thread);
        process->awaited_exits++;
    }
    if ((thread->next = process->living))
        thread->next->previous = thread;
    process->living = thread;
    trace_writer_add(tasks->writer, TRACE_THREADS, &thread->row);
    if (process->row.ending != TRACE_STILL_RUNNING)
        registry_end_thread(tasks, thread, process->row.end_ns);
    return thread;
}

static struct process *add_process(struct tasks *tasks, struct process fields, const char *name,
                                   const char *command) {
    struct process *process = memory_zeroed(1, sizeof *process);
    *process = fields;
    process->row.id = trace_writer_new_id(tasks->writer, TRACE_PROCESSES, &tasks->last_process);
    process->row.host = TASKS_HOST;
    tasks->counts.processes++;
    process->row.command = string_copy(command);
    process->row.untraced = string_copy("");
    process->row.blind_spot = string_copy("");
    process->row.unscanned = "";
    process->name = string_copy(name);
    INVARIANT(!registry_process(tasks, process->row.id));
    map_put(&tasks->processes, process->row.id, (uintptr_t)process);
    if (process->is_keyed) {
        process->earlier = (uint32_t)map_get(&tasks->processes_by_pid, process->row.pid);
        map_put(&tasks->processes_by_pid, process->row.pid, process->row.id);
    }
    trace_writer_add(tasks->writer, TRACE_PROCESSES, &process->row);
    process->first_thread = registry_add_thread(tasks, process, process->row.pid, process->is_keyed,
                                                process->row.start_ns)
                                ->row.id;
    return process;
}

struct process *registry_fork(struct tasks *tasks, struct process *parent, uint32_t pid,
                              bool is_keyed, int64_t time_ns) {
    struct process *former = is_keyed ? registry_living_process(tasks, pid, time_ns) : NULL;
    if (former)
        registry_end_process(tasks, former, TRACE_ENDED_UNSEEN, 0, time_ns);
    struct process fields = {
        .row = {.pid = pid, .parent = parent ? parent->row.id : 0, .start_ns = time_ns},
        .parent_pid = parent ? parent->row.pid : 0,
        .is_keyed = is_keyed};
    return add_process(tasks, fields, parent ? parent->name : "",
                       parent ? parent->row.command : "");
}

struct process *registry_exec(struct tasks *tasks, struct process *old, const char *name,
                              int64_t time_ns) {
    struct trace_process former = old->row;
    registry_end_process(tasks, old, TRACE_REPLACED, 0, time_ns);
    tasks->counts.execs++;
    struct process fields = {
        .row = {.pid = old->row.pid, .parent = old->row.id, .start_ns = time_ns},
        .parent_pid = old->parent_pid,
        .is_keyed = old->is_keyed,
        .came_by_exec = true};
    struct process *process = add_process(tasks, fields, name ? name : "", name ? name : "");
    ARRAY_EACH (watch, &tasks->watches)
        if (watch->process == old->row.id)
            watch->process = process->row.id;
    // The exec may be learnt of after the end that followed it.
    if (former.ending != TRACE_STILL_RUNNING && former.ending != TRACE_REPLACED &&
        !old->has_kernels_end)
        registry_end_process(tasks, process, former.ending, former.status, former.end_ns);
    return process;
}

void registry_start_thread(struct tasks *tasks, struct thread *thread, int64_t time_ns) {
    thread->row.start_ns = min_i64(thread->row.start_ns, time_ns);
    touch_thread(tasks, thread);
}

void registry_learn_start(struct tasks *tasks, struct thread *thread, const struct process *creator,
                          int64_t time_ns) {
    struct process *process = registry_process(tasks, thread->row.process);
    registry_start_thread(tasks, thread, time_ns);
    if (process == creator || process->row.parent)
        return;
    process->row.start_ns = time_ns;
    process->row.parent = creator->row.id;
    process->parent_pid = creator->row.pid;
    registry_name_process(tasks, process, creator->name);
    registry_set_command(tasks, process, creator->row.command);
    touch_process(tasks, process);
}

void registry_end_thread(struct tasks *tasks, struct thread *thread, int64_t time_ns) {
    time_ns = max_i64(time_ns, thread->row.start_ns);
    touch_thread(tasks, thread);
    if (thread->row.ended) {
        thread->row.end_ns = min_i64(thread->row.end_ns, time_ns);
        return;
    }
    INVARIANT(thread == (thread->previous ? thread->previous->next
                                          : registry_process(tasks, thread->row.process)->living));
    INVARIANT(!thread->next || thread->next->previous == thread);
    thread->row.ended = 1;
    thread->row.end_ns = time_ns;
    if (thread->next)
        thread->next->previous = thread->previous;
    if (thread->previous)
        thread->previous->next = thread->next;
    else
        registry_process(tasks, thread->row.process)->living = thread->next;
    ARRAY_PUSH(&tasks->retired_entries, (struct retired_entry){time_ns, thread->row.id, false});
}

void registry_end_process(struct tasks *tasks, struct process *process, enum trace_ending ending,
                          uint32_t status, int64_t time_ns) {
    INVARIANT(ending != TRACE_STILL_RUNNING);
    struct trace_process *row = &process->row;
    time_ns = max_i64(time_ns, row->start_ns);
    row->end_ns = row->ending == TRACE_STILL_RUNNING ? time_ns : min_i64(row->end_ns, time_ns);
    if (row->ending == TRACE_STILL_RUNNING || row->ending == TRACE_ENDED_UNSEEN ||
        ending == TRACE_REPLACED) {
        row->ending = ending;
        row->status = status;
    }
    touch_process(tasks, process);
    while (process->living)
        registry_end_thread(tasks, process->living, row->end_ns);
    if (!process->is_retired)
        ARRAY_PUSH(&tasks->retired_entries, (struct retired_entry){row->end_ns, row->id, true});
    process->is_retired = true;
}

void registry_mark_gone(struct tasks *tasks, struct process *process) {
    // The drain polls the count without the lock, and then takes the lock to see what has gone.
    if (!process->is_gone && process->image_number)
        __atomic_fetch_add(&tasks->endings, 1, __ATOMIC_RELEASE);
    process->is_gone = true;
}

// A name that the program gave to weft beats the system's, which is cut short.
void registry_name_thread(struct tasks *tasks, struct thread *thread, const char *name, bool is_own,
                          int64_t time_ns) {
    if (!is_own && (thread->has_own_name || time_ns < thread->named_ns))
        return;
    thread->has_own_name = is_own;
    thread->named_ns = time_ns;
    if (strcmp(thread->row.name, name) == 0)
        return;
    replace_text(&thread->row.name, name);
    touch_thread(tasks, thread);
}

void registry_name_process(struct tasks *tasks, struct process *process, const char *program) {
    const char *name = basename(program);
    free(process->name);
    process->name = string_copy_bytes(name, strnlen(name, task_conventions.name_bytes));
    for (struct thread *thread = process->living; thread; thread = thread->next)
        registry_name_thread(tasks, thread, process->name, false, 0);
    if (registry_thread(tasks, process->first_thread))
        registry_name_thread(tasks, registry_thread(tasks, process->first_thread), process->name,
                             false, 0);
}

void registry_set_command(struct tasks *tasks, struct process *process, const char *command) {
    replace_text(&process->row.command, command);
    touch_process(tasks, process);
}

void registry_set_untraced(struct tasks *tasks, struct process *process, const char *reason) {
    tasks->counts.untraced += (*reason != '\0') - (*process->row.untraced != '\0');
    replace_text(&process->row.untraced, reason);
    touch_process(tasks, process);
}

void registry_add_blind_spot(struct tasks *tasks, struct process *process, const char *why) {
    enum { ENOUGH_BYTES = 1000 };
    const char *known = process->row.blind_spot;
    if (strstr(known, why) || strlen(known) > ENOUGH_BYTES)
        return;
    tasks->counts.blind_spots += !*known;
    process->row.blind_spot = string_format("%s%s%s", known, *known ? "; " : "", why);
    free((char *)known);
    touch_process(tasks, process);
}

void registry_set_unscanned(struct tasks *tasks, struct process *process, const char *why) {
    process->row.unscanned = why;
    touch_process(tasks, process);
}

void registry_note_pause(struct tasks *tasks, struct process *process, int64_t time_ns,
                         bool is_end) {
    *(is_end ? &process->row.resumed_ns : &process->row.paused_ns) = time_ns;
    touch_process(tasks, process);
}
