// The kernel's side of tasks.h, and the upkeep of the registry.
#include "base/command.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/tasks/deferred_events.h"
#include "record/tasks/registry.h"
#include "record/tasks/task_facts.h"
#include "record/tasks/titles.h"
#include "record/tasks/untraced.h"
#include "record/tasks/watches.h"
#include "wire/layout.h"

// Long enough for every source to have had its say on a task that ended.
#define REMEMBERED_NS (5 * NS_PER_S)
#define KERNELS_DELAY_NS (100 * NS_PER_MS) // until its records have been read

struct tasks *tasks_create(struct trace_writer *writer, const struct tick_clock *clock) {
    struct tasks *tasks = memory_zeroed(1, sizeof *tasks);
    helper_lock_init(&tasks->lock);
    tasks->writer = writer;
    tasks->clock = clock;
    return tasks;
}

void tasks_launched(struct tasks *tasks, uint32_t pid, const char *program, char *const *argv,
                    int64_t time_ns) {
    char *command = command_of_arguments(argv);
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_fork(tasks, NULL, pid, true, time_ns);
    process->came_by_exec = true;
    tasks->first_pid = pid;
    registry_name_process(tasks, process, program);
    registry_set_command(tasks, process, command);
    pthread_mutex_unlock(&tasks->lock);
    free(command);
    deferred_event_add(tasks, &(struct deferred_event){.kind = DEFERRED_EVENT_LAUNCH,
                                                       .time_ns = time_ns,
                                                       .about = pid,
                                                       .detail = WIRE_LAUNCH_DONE,
                                                       .text = program});
}

bool tasks_attached(struct tasks *tasks, uint32_t pid, const char *command, bool kernel_reports,
                    int64_t time_ns) {
    char name[TASK_NAME_BYTES] = "";
    task_name((struct task_id){pid, pid}, name);
    uint32_t parent = task_parent(pid);
    pthread_mutex_lock(&tasks->lock);
    tasks->is_attached = true;
    tasks->kernel_reports = kernel_reports;
    struct process *process = registry_living_process(tasks, pid, time_ns);
    bool is_new = !process;
    if (is_new) {
        process = registry_fork(tasks, registry_living_process(tasks, parent, time_ns), pid, true,
                                time_ns);
        process->was_found = true;
        registry_name_process(tasks, process, name);
        watches_add(tasks, process);
    }
    if (*command)
        registry_set_command(tasks, process, command);
    pthread_mutex_unlock(&tasks->lock);
    return is_new;
}

void tasks_follow_cpus(struct tasks *tasks) {
    pthread_mutex_lock(&tasks->lock);
    tasks->is_cpu_wide = tasks->is_attached = tasks->kernel_reports = true;
    pthread_mutex_unlock(&tasks->lock);
}

static struct process *process_at(struct tasks *tasks, uint32_t pid, int64_t time_ns) {
    struct process *process = registry_process_at(tasks, pid, time_ns);
    return process ? process : registry_fork(tasks, NULL, pid, true, time_ns);
}

static struct thread *thread_at(struct tasks *tasks, struct task_id task, int64_t time_ns) {
    struct thread *thread = registry_thread_at(tasks, task.tid, time_ns);
    if (thread)
        return thread;
    struct process *process = process_at(tasks, task.pid, time_ns);
    thread = registry_thread_at(tasks, task.tid, time_ns);
    return thread ? thread : registry_add_thread(tasks, process, task.tid, true, time_ns);
}

uint32_t tasks_thread_at(struct tasks *tasks, struct task_id task, int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    uint32_t id = thread_at(tasks, task, time_ns)->row.id;
    pthread_mutex_unlock(&tasks->lock);
    return id;
}

void tasks_forked(struct tasks *tasks, struct task_id parent, struct task_id child,
                  int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    struct thread *creator = thread_at(tasks, parent, time_ns);
    struct process *process = process_at(tasks, parent.pid, time_ns);
    struct thread *known = registry_thread_at(tasks, child.tid, time_ns);
    // A uprobe's hit has a ring of its own, so it may be read before its thread's start.
    if (known && known->row.start_ns > time_ns && !known->row.ended)
        registry_learn_start(tasks, known, process, time_ns);
    else if (child.pid == child.tid)
        registry_fork(tasks, process, child.pid, true, time_ns);
    else
        registry_add_thread(tasks, process_at(tasks, child.pid, time_ns), child.tid, true, time_ns);
    if (!creator->has_own_name)
        registry_name_thread(tasks, thread_at(tasks, child, time_ns), creator->row.name, false, 0);
    pthread_mutex_unlock(&tasks->lock);
}

void tasks_execed(struct tasks *tasks, uint32_t pid, const char *name, int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    bool is_launch = !tasks->kernel_reports && pid == tasks->first_pid;
    tasks->kernel_reports = true;
    if (!is_launch) {
        struct process *old = process_at(tasks, pid, time_ns);
        registry_mark_gone(tasks, old);
        struct process *next = registry_exec(tasks, old, name, time_ns);
        if (tasks->is_attached) // no runtime will tell its arguments
            titles_read(tasks, next);
    }
    pthread_mutex_unlock(&tasks->lock);
}

void tasks_renamed(struct tasks *tasks, struct task_id task, const char *name, int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    registry_name_thread(tasks, thread_at(tasks, task, time_ns), name, false, time_ns);
    pthread_mutex_unlock(&tasks->lock);
}

void tasks_exited(struct tasks *tasks, struct task_id task, int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    struct thread *thread = thread_at(tasks, task, time_ns);
    registry_end_thread(tasks, thread, time_ns);
    struct process *process = registry_process(tasks, thread->row.process);
    if (process && !thread->has_kernels_end)
        process->awaited_exits--;
    thread->has_kernels_end = true;
    // An end that was learnt of ahead of the kernel's records has left no thread living, although
    // this need not be the last.
    if (process &&
        (process->row.ending == TRACE_STILL_RUNNING ? !process->living : !process->awaited_exits)) {
        process->has_kernels_end = true;
        registry_end_process(tasks, process, TRACE_ENDED_UNSEEN, 0, time_ns);
    }
    pthread_mutex_unlock(&tasks->lock);
}

static void write_changes(struct tasks *tasks) {
    ARRAY_EACH (id, &tasks->dirty_processes) {
        struct process *process = registry_process(tasks, *id);
        process->is_dirty = false;
        trace_writer_add(tasks->writer, TRACE_PROCESSES, &process->row);
    }
    ARRAY_EACH (id, &tasks->dirty_threads) {
        struct thread *thread = registry_thread(tasks, *id);
        thread->is_dirty = false;
        trace_writer_add(tasks->writer, TRACE_THREADS, &thread->row);
    }
    tasks->dirty_processes.count = tasks->dirty_threads.count = 0;
}

static void remove_if(struct map *map, uint64_t key, uint32_t id) {
    if (map_get(map, key) == id)
        map_remove(map, key);
}

static void free_thread(struct thread *thread) {
    free((char *)thread->row.name);
    free(thread);
}

static void free_process(struct process *process) {
    free((char *)process->row.command);
    free((char *)process->row.untraced);
    free((char *)process->row.blind_spot);
    free(process->name);
    free(process->title);
    free(process);
}

// Ids may be given out again, so nothing may go on referring to a forgotten one.
static void forget_thread(struct tasks *tasks, uint32_t id) {
    struct thread *thread = (void *)(uintptr_t)map_remove(&tasks->threads, id);
    INVARIANT(thread->row.ended && !thread->is_dirty);
    remove_if(&tasks->threads_by_tid, thread->row.tid, id);
    for (struct thread *later = registry_thread_at(tasks, thread->row.tid, INT64_MAX); later;
         later = registry_thread(tasks, later->earlier))
        later->earlier = later->earlier == id ? 0 : later->earlier;
    const struct process *process = registry_process(tasks, thread->row.process);
    if (!process || process->first_thread != id)
        trace_writer_retire_id(tasks->writer, TRACE_THREADS, id);
    free_thread(thread);
}

static void forget_process(struct tasks *tasks, uint32_t id) {
    struct process *process = (void *)(uintptr_t)map_remove(&tasks->processes, id);
    INVARIANT(process->is_retired && !process->living && !process->is_dirty);
    remove_if(&tasks->processes_by_pid, process->row.pid, id);
    remove_if(&tasks->processes_by_image, process->image_number, id);
    remove_if(&tasks->processes_by_inner_pid, map_pair_key(process->parent_pid, process->inner_pid),
              id);
    for (struct process *later = registry_process_at(tasks, process->row.pid, INT64_MAX); later;
         later = registry_process(tasks, later->earlier))
        later->earlier = later->earlier == id ? 0 : later->earlier;
    if (!registry_thread(tasks, process->first_thread))
        trace_writer_retire_id(tasks->writer, TRACE_THREADS, process->first_thread);
    trace_writer_retire_id(tasks->writer, TRACE_PROCESSES, id);
    free_process(process);
}

// A program without the hooks does not say when it names a thread.
static void read_names(struct tasks *tasks, int64_t now_ns) {
    ARRAY_EACH (watch, &tasks->watches) {
        struct process *process = registry_process(tasks, watch->process);
        if (!process ||
            (process->image_flags & WIRE_IMAGE_HOOKED && task_conventions.hooks_tell_names))
            continue;
        char name[TASK_NAME_BYTES];
        for (struct thread *thread = process->living; thread; thread = thread->next)
            if (task_name((struct task_id){process->row.pid, thread->row.tid}, name))
                registry_name_thread(tasks, thread, name, false, now_ns);
    }
}

static void name_untraced(struct tasks *tasks, struct process *process) {
    if (!tasks->is_cpu_wide && process->came_by_exec && !process->image_number &&
        !*process->row.untraced && process->row.ending != TRACE_STILL_RUNNING)
        registry_set_untraced(tasks, process, untraced_in_silence(tasks->is_attached));
}

void tasks_flush(struct tasks *tasks, int64_t now_ns) {
    pthread_mutex_lock(&tasks->lock);
    if (tasks->kernel_reports) {
        titles_settle(tasks, now_ns - KERNELS_DELAY_NS);
        titles_renew(tasks);
    } else {
        read_names(tasks, now_ns);
    }
    // An entry is retired when its end is learnt of, but dated by the end itself. After a pause it
    // may be old and still needed, so its age counts from the previous flush.
    int64_t until_ns = tasks->flushed_ns - REMEMBERED_NS;
    tasks->flushed_ns = now_ns;
    size_t old = 0;
    for (;
         old < tasks->retired_entries.count && tasks->retired_entries.items[old].time_ns < until_ns;
         old++)
        if (tasks->retired_entries.items[old].is_process)
            name_untraced(tasks, registry_process(tasks, tasks->retired_entries.items[old].id));
    write_changes(tasks);
    for (size_t i = 0; i < old; i++)
        (tasks->retired_entries.items[i].is_process ? forget_process : forget_thread)(
            tasks, tasks->retired_entries.items[i].id);
    ARRAY_REMOVE_FIRST(&tasks->retired_entries, old);
    pthread_mutex_unlock(&tasks->lock);
}

struct task_counts tasks_destroy(struct tasks *tasks) {
    titles_settle(tasks, INT64_MAX);
    MAP_EACH (entry, &tasks->processes)
        name_untraced(tasks, (void *)(uintptr_t)entry->value);
    write_changes(tasks);
    MAP_EACH (entry, &tasks->threads)
        free_thread((void *)(uintptr_t)entry->value);
    MAP_EACH (entry, &tasks->processes)
        free_process((void *)(uintptr_t)entry->value);
    struct map *maps[] = {
        &tasks->threads,          &tasks->processes,          &tasks->threads_by_tid,
        &tasks->processes_by_pid, &tasks->processes_by_image, &tasks->processes_by_inner_pid};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    watches_free(tasks);
    deferred_event_free(tasks);
    ARRAY_FREE(&tasks->dirty_threads);
    ARRAY_FREE(&tasks->dirty_processes);
    ARRAY_FREE(&tasks->retired_entries);
    struct task_counts counts = tasks->counts;
    free(tasks);
    return counts;
}
