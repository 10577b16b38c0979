#include "record/tasks/hearsay.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/tasks/book.h"
#include "record/tasks/task_facts.h"
#include "record/tasks/untraced.h"
#include "record/tasks/watches.h"
#include "wire/layout.h"

// Time for the subject's records to be read, and for an exec to fail or to reach the runtime.
enum { DELAY_NS = 400 * NS_PER_MS };

static void take_back(struct tasks *tasks, const struct hearsay *failure) {
    for (size_t i = tasks->hearsay.count; i--;) {
        struct hearsay *launch = &tasks->hearsay.items[i];
        if (launch->kind == HEARSAY_LAUNCH && launch->teller == failure->teller &&
            launch->subject == failure->subject) {
            launch->kind = HEARSAY_LAUNCH_FAILED;
            return;
        }
    }
}

// This cannot wait: the threads that an exec ends are closed as soon as they are found dead.
static void note_own_exec(struct tasks *tasks, const struct hearsay *hearsay) {
    struct process *teller = book_process(tasks, hearsay->teller);
    if (teller && hearsay->subject == teller->inner_pid)
        teller->exec_ns = hearsay->kind == HEARSAY_LAUNCH ? hearsay->time_ns : 0;
}

void hearsay_add(struct tasks *tasks, const struct hearsay *hearsay) {
    struct hearsay kept = *hearsay;
    pthread_mutex_lock(&tasks->lock);
    if (kept.kind == HEARSAY_LAUNCH || kept.kind == HEARSAY_LAUNCH_FAILED)
        note_own_exec(tasks, hearsay);
    if (kept.kind == HEARSAY_LAUNCH_FAILED) {
        take_back(tasks, hearsay);
    } else {
        kept.text = string_copy(kept.text ? kept.text : "");
        ARRAY_PUSH(&tasks->hearsay, kept);
    }
    pthread_mutex_unlock(&tasks->lock);
}

// 0 if it cannot be told.
static uint32_t outer_pid(const struct tasks *tasks, const struct process *teller, uint32_t pid) {
    if (!teller || !(teller->image_flags & WIRE_IMAGE_OWN_NAMESPACE))
        return pid;
    if (pid == teller->inner_pid)
        return teller->is_keyed ? teller->row.pid : 0;
    uint64_t id = map_get(&tasks->processes_by_inner_pid, map_pair_key(teller->row.pid, pid));
    const struct process *child = book_process(tasks, (uint32_t)id);
    return child && child->is_keyed ? child->row.pid : 0;
}

// The image that came of a launch, if it is known. A parent that spawns tells after the fact.
static struct process *launched_image(const struct tasks *tasks, const struct hearsay *launch,
                                      uint32_t pid) {
    struct process *found = NULL, *process = book_process_at(tasks, pid, INT64_MAX);
    for (; process; process = book_process(tasks, process->earlier)) {
        bool is_later = process->row.start_ns >= launch->time_ns;
        if (process->came_by_exec && (is_later || launch->detail & WIRE_LAUNCH_DONE))
            found = process;
        if (!is_later && (process->row.parent != process->earlier || !process->earlier ||
                          !(launch->detail & WIRE_LAUNCH_DONE)))
            break;
    }
    return found;
}

static struct process *add_launched_image(struct tasks *tasks, const struct hearsay *launch,
                                          uint32_t pid) {
    struct process *old = launch->detail & WIRE_LAUNCH_DONE
                              ? book_process_at(tasks, pid, launch->time_ns)
                              : book_living_process(tasks, pid, launch->time_ns);
    if (old)
        return book_exec(tasks, old, NULL, launch->time_ns);
    struct process *process =
        book_fork(tasks, book_process(tasks, launch->teller), pid, true, launch->time_ns);
    process->came_by_exec = true;
    return process;
}

static void apply_launch(struct tasks *tasks, const struct hearsay *launch, uint32_t pid) {
    struct process *process = launched_image(tasks, launch, pid);
    if (process && process->image_number)
        return;
    if (!process)
        process = add_launched_image(tasks, launch, pid);
    if (launch->teller) {
        book_set_command(tasks, process, launch->text);
        book_name_process(tasks, process, launch->text);
    }
    book_set_untraced(tasks, process, untraced_reason(launch->text, launch->detail));
}

// The teller's last child to have started that has ended in an unknown way. With several threads
// that run commands at once it could be another, so then there is none.
static struct process *nameless_child(const struct tasks *tasks, const struct process *teller,
                                      int64_t time_ns) {
    struct process *found = NULL;
    for (size_t i = tasks->graves.count; i--;) {
        const struct grave *grave = &tasks->graves.items[i];
        struct process *child = grave->is_process ? book_process(tasks, grave->id) : NULL;
        if (grave->time_ns < time_ns - DELAY_NS)
            break;
        if (!child || child->parent_pid != teller->row.pid || child->row.start_ns > time_ns ||
            child->row.ending != TRACE_ENDED_UNSEEN)
            continue;
        if (found)
            return NULL;
        found = child;
    }
    return found;
}

static void apply_ending(struct tasks *tasks, const struct hearsay *ending,
                         const struct process *teller) {
    struct process *process =
        ending->subject
            ? book_process_at(tasks, outer_pid(tasks, teller, ending->subject), ending->time_ns)
            : nameless_child(tasks, teller, ending->time_ns);
    if (!process)
        return;
    watches_reap(tasks, process, ending->detail, ending->time_ns);
    book_mark_gone(tasks, process);
}

static void apply_name(struct tasks *tasks, const struct hearsay *naming, struct process *teller) {
    uint32_t tid = teller->image_flags & WIRE_IMAGE_OWN_NAMESPACE
                       ? task_outer_tid(teller->row.pid, naming->subject)
                       : naming->subject;
    if (!tid || tasks->kernel_reports)
        return;
    // A thread that is named by its creator often has its first event a moment later.
    struct thread *thread = book_thread_at(tasks, tid, naming->time_ns);
    if (thread && thread->row.ended && thread->row.end_ns < naming->time_ns - DELAY_NS)
        thread = book_thread_at(tasks, tid, INT64_MAX);
    if (!thread || thread->row.process != teller->row.id)
        thread = book_add_thread(tasks, teller, tid, true, naming->time_ns);
    book_name_thread(tasks, thread, naming->text, false, naming->time_ns);
}

static void apply(struct tasks *tasks, const struct hearsay *hearsay) {
    struct process *teller = book_process(tasks, hearsay->teller);
    if (hearsay->teller && !teller)
        return;
    if (hearsay->kind == HEARSAY_LAUNCH && outer_pid(tasks, teller, hearsay->subject))
        apply_launch(tasks, hearsay, outer_pid(tasks, teller, hearsay->subject));
    else if (hearsay->kind == HEARSAY_ENDED && (teller || hearsay->subject))
        apply_ending(tasks, hearsay, teller);
    else if (hearsay->kind == HEARSAY_NAME && teller)
        apply_name(tasks, hearsay, teller);
}

static int compare_times(const void *left, const void *right) {
    return COMPARE(((const struct hearsay *)left)->time_ns,
                   ((const struct hearsay *)right)->time_ns);
}

void tasks_settle(struct tasks *tasks, int64_t now_ns) {
    pthread_mutex_lock(&tasks->lock);
    ARRAY_SORT(&tasks->hearsay, compare_times);
    size_t due = 0;
    for (; due < tasks->hearsay.count && tasks->hearsay.items[due].time_ns < now_ns - DELAY_NS;
         due++) {
        apply(tasks, &tasks->hearsay.items[due]);
        free((char *)tasks->hearsay.items[due].text);
    }
    ARRAY_REMOVE_FIRST(&tasks->hearsay, due);
    pthread_mutex_unlock(&tasks->lock);
}

void hearsay_free(struct tasks *tasks) {
    ARRAY_EACH (hearsay, &tasks->hearsay)
        free((char *)hearsay->text);
    ARRAY_FREE(&tasks->hearsay);
}
