#include "record/tasks/deferred_events.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/tasks/registry.h"
#include "record/tasks/task_facts.h"
#include "record/tasks/untraced.h"
#include "record/tasks/watches.h"
#include "wire/layout.h"

// Time for the subject's records to be read, and for an exec to fail or to reach the runtime.
enum { DELAY_NS = 400 * NS_PER_MS };

static void take_back(struct tasks *tasks, const struct deferred_event *failure) {
    for (size_t i = tasks->deferred.count; i--;) {
        struct deferred_event *launch = &tasks->deferred.items[i];
        if (launch->kind == DEFERRED_EVENT_LAUNCH && launch->author == failure->author &&
            launch->about == failure->about) {
            launch->kind = DEFERRED_EVENT_LAUNCH_FAILED;
            return;
        }
    }
}

// This cannot wait: the threads that an exec ends are closed as soon as they are found dead.
static void note_own_exec(struct tasks *tasks, const struct deferred_event *event) {
    struct process *author = registry_process(tasks, event->author);
    if (author && event->about == author->inner_pid)
        author->exec_ns = event->kind == DEFERRED_EVENT_LAUNCH ? event->time_ns : 0;
}

void deferred_event_add(struct tasks *tasks, const struct deferred_event *event) {
    struct deferred_event kept = *event;
    pthread_mutex_lock(&tasks->lock);
    if (kept.kind == DEFERRED_EVENT_LAUNCH || kept.kind == DEFERRED_EVENT_LAUNCH_FAILED)
        note_own_exec(tasks, event);
    if (kept.kind == DEFERRED_EVENT_LAUNCH_FAILED) {
        take_back(tasks, event);
    } else {
        kept.text = string_copy(kept.text ? kept.text : "");
        ARRAY_PUSH(&tasks->deferred, kept);
    }
    pthread_mutex_unlock(&tasks->lock);
}

// 0 if it cannot be told.
static uint32_t outer_pid(const struct tasks *tasks, const struct process *author, uint32_t pid) {
    if (!author || !(author->image_flags & WIRE_IMAGE_OWN_NAMESPACE))
        return pid;
    if (pid == author->inner_pid)
        return author->is_keyed ? author->row.pid : 0;
    uint64_t id = map_get(&tasks->processes_by_inner_pid, map_pair_key(author->row.pid, pid));
    const struct process *child = registry_process(tasks, (uint32_t)id);
    return child && child->is_keyed ? child->row.pid : 0;
}

// The image that came of a launch, if it is known. A parent that spawns tells after the fact.
static struct process *launched_image(const struct tasks *tasks,
                                      const struct deferred_event *launch, uint32_t pid) {
    struct process *found = NULL, *process = registry_process_at(tasks, pid, INT64_MAX);
    for (; process; process = registry_process(tasks, process->earlier)) {
        bool is_later = process->row.start_ns >= launch->time_ns;
        if (process->came_by_exec && (is_later || launch->detail & WIRE_LAUNCH_DONE))
            found = process;
        if (!is_later && (process->row.parent != process->earlier || !process->earlier ||
                          !(launch->detail & WIRE_LAUNCH_DONE)))
            break;
    }
    return found;
}

static struct process *add_launched_image(struct tasks *tasks, const struct deferred_event *launch,
                                          uint32_t pid) {
    struct process *old = launch->detail & WIRE_LAUNCH_DONE
                              ? registry_process_at(tasks, pid, launch->time_ns)
                              : registry_living_process(tasks, pid, launch->time_ns);
    if (old)
        return registry_exec(tasks, old, NULL, launch->time_ns);
    struct process *process =
        registry_fork(tasks, registry_process(tasks, launch->author), pid, true, launch->time_ns);
    process->came_by_exec = true;
    return process;
}

static void apply_launch(struct tasks *tasks, const struct deferred_event *launch, uint32_t pid) {
    struct process *process = launched_image(tasks, launch, pid);
    if (process && process->image_number)
        return;
    if (!process)
        process = add_launched_image(tasks, launch, pid);
    if (launch->author) {
        registry_set_command(tasks, process, launch->text);
        registry_name_process(tasks, process, launch->text);
    }
    registry_set_untraced(tasks, process, untraced_reason(launch->text, launch->detail));
}

// The author's last child to have started that has ended in an unknown way. With several threads
// that run commands at once it could be another, so then there is none.
static struct process *nameless_child(const struct tasks *tasks, const struct process *author,
                                      int64_t time_ns) {
    struct process *found = NULL;
    for (size_t i = tasks->retired_entries.count; i--;) {
        const struct retired_entry *retired_entry = &tasks->retired_entries.items[i];
        struct process *child =
            retired_entry->is_process ? registry_process(tasks, retired_entry->id) : NULL;
        if (retired_entry->time_ns < time_ns - DELAY_NS)
            break;
        if (!child || child->parent_pid != author->row.pid || child->row.start_ns > time_ns ||
            child->row.ending != TRACE_ENDED_UNSEEN)
            continue;
        if (found)
            return NULL;
        found = child;
    }
    return found;
}

static void apply_ending(struct tasks *tasks, const struct deferred_event *ending,
                         const struct process *author) {
    struct process *process =
        ending->about
            ? registry_process_at(tasks, outer_pid(tasks, author, ending->about), ending->time_ns)
            : nameless_child(tasks, author, ending->time_ns);
    if (!process)
        return;
    watches_reap(tasks, process, ending->detail, ending->time_ns);
    registry_mark_gone(tasks, process);
}

static void apply_name(struct tasks *tasks, const struct deferred_event *naming,
                       struct process *author) {
    uint32_t tid = author->image_flags & WIRE_IMAGE_OWN_NAMESPACE
                       ? task_outer_tid(author->row.pid, naming->about)
                       : naming->about;
    if (!tid || tasks->kernel_reports)
        return;
    // A thread that is named by its creator often has its first event a moment later.
    struct thread *thread = registry_thread_at(tasks, tid, naming->time_ns);
    if (thread && thread->row.ended && thread->row.end_ns < naming->time_ns - DELAY_NS)
        thread = registry_thread_at(tasks, tid, INT64_MAX);
    if (!thread || thread->row.process != author->row.id)
        thread = registry_add_thread(tasks, author, tid, true, naming->time_ns);
    registry_name_thread(tasks, thread, naming->text, false, naming->time_ns);
}

static void apply(struct tasks *tasks, const struct deferred_event *event) {
    struct process *author = registry_process(tasks, event->author);
    if (event->author && !author)
        return;
    if (event->kind == DEFERRED_EVENT_LAUNCH && outer_pid(tasks, author, event->about))
        apply_launch(tasks, event, outer_pid(tasks, author, event->about));
    else if (event->kind == DEFERRED_EVENT_ENDED && (author || event->about))
        apply_ending(tasks, event, author);
    else if (event->kind == DEFERRED_EVENT_NAME && author)
        apply_name(tasks, event, author);
}

static int compare_times(const void *left, const void *right) {
    return COMPARE(((const struct deferred_event *)left)->time_ns,
                   ((const struct deferred_event *)right)->time_ns);
}

void tasks_settle(struct tasks *tasks, int64_t now_ns) {
    pthread_mutex_lock(&tasks->lock);
    ARRAY_SORT(&tasks->deferred, compare_times);
    size_t due = 0;
    for (; due < tasks->deferred.count && tasks->deferred.items[due].time_ns < now_ns - DELAY_NS;
         due++) {
        apply(tasks, &tasks->deferred.items[due]);
        free((char *)tasks->deferred.items[due].text);
    }
    ARRAY_REMOVE_FIRST(&tasks->deferred, due);
    pthread_mutex_unlock(&tasks->lock);
}

void deferred_event_free(struct tasks *tasks) {
    ARRAY_EACH (event, &tasks->deferred)
        free((char *)event->text);
    ARRAY_FREE(&tasks->deferred);
}
