#include "record/tasks/images.h"

#include "base/command.h"
#include "base/numbers.h"
#include "record/tasks/registry.h"
#include "record/tasks/task_facts.h"
#include "record/tasks/watches.h"

static struct process *process_of_image(const struct tasks *tasks, uint32_t number) {
    return registry_process(tasks, (uint32_t)map_get(&tasks->processes_by_image, number));
}

static struct process *parent_of(const struct tasks *tasks, const struct wire_image *image,
                                 int64_t time_ns) {
    if (image->flags & WIRE_IMAGE_FORKED)
        return process_of_image(tasks, image->parent_number);
    uint32_t pid =
        image->flags & WIRE_IMAGE_OWN_NAMESPACE ? task_parent(image->outer_pid) : image->parent_pid;
    return registry_process_at(tasks, pid, time_ns);
}

// The kernel or a parent may have announced it already.
static struct process *find_or_add_image(struct tasks *tasks, const struct wire_image *image,
                                         int64_t time_ns) {
    bool by_exec = !(image->flags & WIRE_IMAGE_FORKED);
    struct process *known = registry_living_process(tasks, image->outer_pid, time_ns);
    // Each plugin with a runtime of its own joins as an image.
    if (known && image->flags & WIRE_IMAGE_ATTACHED)
        return known;
    // A child of a process with both a linked runtime and attached hooks reports from each.
    if (known && !by_exec && !known->came_by_exec && known->image_number &&
        (image->flags ^ known->image_flags) & WIRE_IMAGE_ONLY_HOOKS)
        return known;
    if (known && !known->image_number && known->came_by_exec == by_exec)
        return known;
    if (known && by_exec) {
        registry_mark_gone(tasks, known);
        return registry_exec(tasks, known, NULL, time_ns);
    }
    struct process *process =
        registry_fork(tasks, parent_of(tasks, image, time_ns),
                      image->outer_pid ? image->outer_pid : image->pid, image->outer_pid, time_ns);
    process->came_by_exec = by_exec;
    return process;
}

static struct process *bind_image(struct tasks *tasks, const struct wire_image *image,
                                  int64_t time_ns) {
    struct process *process = find_or_add_image(tasks, image, time_ns);
    process->image_number = image->number;
    process->image_flags = image->flags;
    process->inner_pid = image->pid;
    map_put(&tasks->processes_by_image, image->number, process->row.id);
    if (image->flags & WIRE_IMAGE_OWN_NAMESPACE)
        map_put(&tasks->processes_by_inner_pid, map_pair_key(process->parent_pid, image->pid),
                process->row.id);
    registry_set_untraced(tasks, process, "");
    watches_add(tasks, process);
    return process;
}

// 0 if it cannot be told.
static uint32_t outer_tid(const struct process *process, uint32_t tid) {
    if (!process->is_keyed)
        return 0;
    if (!(process->image_flags & WIRE_IMAGE_OWN_NAMESPACE))
        return tid;
    return tid == process->inner_pid ? process->row.pid : task_outer_tid(process->row.pid, tid);
}

// For a thread in a pid namespace that was gone before /proc could be asked: the one that the
// kernel knows of and that fits, unless several do.
static struct thread *only_unclaimed_thread(const struct tasks *tasks,
                                            const struct process *process, int64_t time_ns) {
    struct thread *found = NULL;
    for (size_t i = 0; i < min_u64(tasks->counts.threads, RECENT_THREADS); i++) {
        struct thread *thread = registry_thread(tasks, tasks->recent_threads[i]);
        if (!thread || thread == found || thread->row.id == process->first_thread ||
            thread->row.process != process->row.id || thread->has_stream ||
            thread->row.start_ns > time_ns || !thread->row.ended || thread->row.end_ns < time_ns)
            continue;
        if (found)
            return NULL;
        found = thread;
    }
    return found;
}

static struct thread *find_thread(const struct tasks *tasks, const struct process *process,
                                  uint32_t tid, bool needs_track, int64_t time_ns) {
    uint32_t outer = outer_tid(process, tid);
    struct thread *thread = outer ? registry_thread_at(tasks, outer, time_ns)
                            : tid == process->inner_pid
                                ? registry_thread(tasks, process->first_thread)
                                : only_unclaimed_thread(tasks, process, time_ns);
    return thread && thread->row.process == process->row.id && !(needs_track && thread->has_stream)
               ? thread
               : NULL;
}

// After an attach, a thread has a track for each plugin that is its own core. The kernel's records
// stay with the first.
static struct thread *add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
                                 int64_t time_ns) {
    uint32_t outer = outer_tid(process, tid);
    bool is_attached = outer && process->image_flags & WIRE_IMAGE_ATTACHED;
    const struct thread *twin = is_attached ? registry_thread_at(tasks, outer, time_ns) : NULL;
    bool is_keyed = outer && !(twin && !twin->row.ended && tasks->kernel_reports);
    struct thread *thread =
        registry_add_thread(tasks, process, outer ? outer : tid, is_keyed, time_ns);
    char name[TASK_NAME_BYTES];
    if (is_attached && task_name((struct task_id){process->row.pid, outer}, name))
        registry_name_thread(tasks, thread, name, false, time_ns);
    return thread;
}

struct task_binding images_bind(struct tasks *tasks, const struct wire_identity *identity,
                                int64_t image_start_ns, int64_t start_ns) {
    uint32_t tid = (uint32_t)identity->tid;
    pthread_mutex_lock(&tasks->lock);
    struct process *process = process_of_image(tasks, identity->image.number);
    if (!process)
        process = bind_image(tasks, &identity->image, image_start_ns);
    bool needs_track = !(identity->image.flags & WIRE_IMAGE_ONLY_HOOKS);
    struct thread *thread = find_thread(tasks, process, tid, needs_track, start_ns);
    if (!thread)
        thread = add_thread(tasks, process, tid, start_ns);
    thread->has_stream |= needs_track;
    if (process->is_gone)
        __atomic_fetch_add(&tasks->endings, 1, __ATOMIC_RELEASE);
    struct task_binding binding = {process->row.id, thread->row.id};
    pthread_mutex_unlock(&tasks->lock);
    return binding;
}

int64_t images_end_thread(struct tasks *tasks, struct task_binding task, int64_t last_event_ns,
                          int64_t guess_ns) {
    pthread_mutex_lock(&tasks->lock);
    struct thread *thread = registry_thread(tasks, task.thread);
    struct process *process = registry_process(tasks, task.process);
    if (process && process->exec_ns)
        guess_ns = min_i64(guess_ns, max_i64(process->exec_ns, last_event_ns));
    if (thread && !(tasks->kernel_reports && thread->is_keyed))
        registry_end_thread(tasks, thread, guess_ns);
    if (thread && process && process->row.ending != TRACE_STILL_RUNNING)
        registry_end_thread(tasks, thread, max_i64(process->row.end_ns, last_event_ns));
    int64_t end_ns = thread && thread->row.ended ? thread->row.end_ns : guess_ns;
    pthread_mutex_unlock(&tasks->lock);
    return max_i64(end_ns, last_event_ns);
}

void images_look_for_endings(struct tasks *tasks) {
    pthread_mutex_lock(&tasks->lock);
    watches_check(tasks);
    pthread_mutex_unlock(&tasks->lock);
}

uint64_t images_endings(const struct tasks *tasks) {
    return __atomic_load_n(&tasks->endings, __ATOMIC_ACQUIRE);
}

bool images_is_gone(struct tasks *tasks, struct task_binding task) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, task.process);
    bool is_gone = process && process->is_gone;
    pthread_mutex_unlock(&tasks->lock);
    return is_gone;
}

bool images_has_ended(struct tasks *tasks, uint32_t id) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, id);
    bool has_ended = !process || process->row.ending != TRACE_STILL_RUNNING;
    pthread_mutex_unlock(&tasks->lock);
    return has_ended;
}

int64_t images_end_ns(struct tasks *tasks, uint32_t id, int64_t otherwise) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, id);
    int64_t end_ns =
        process && process->row.ending != TRACE_STILL_RUNNING ? process->row.end_ns : otherwise;
    pthread_mutex_unlock(&tasks->lock);
    return end_ns;
}

uint32_t images_new_track(struct tasks *tasks) {
    pthread_mutex_lock(&tasks->lock);
    uint32_t id = trace_writer_new_id(tasks->writer, TRACE_THREADS, &tasks->last_thread);
    pthread_mutex_unlock(&tasks->lock);
    return id;
}

uint32_t images_new_fiber(struct tasks *tasks) {
    pthread_mutex_lock(&tasks->lock);
    uint32_t id = trace_writer_new_id(tasks->writer, TRACE_THREADS, &tasks->last_thread);
    tasks->counts.threads++;
    tasks->counts.fibers++;
    pthread_mutex_unlock(&tasks->lock);
    return id;
}

void images_measure_memory(struct tasks *tasks,
                           void (*report)(void *context, uint32_t thread, uint64_t bytes),
                           void *context) {
    pthread_mutex_lock(&tasks->lock);
    ARRAY_EACH (watch, &tasks->watches) {
        struct process *process = registry_process(tasks, watch->process);
        uint64_t bytes = process ? task_resident_bytes(process->row.pid) : 0;
        if (bytes && bytes != process->resident_bytes)
            report(context, process->first_thread, process->resident_bytes = bytes);
    }
    pthread_mutex_unlock(&tasks->lock);
}

void images_list_running(struct tasks *tasks,
                         void (*report)(void *context, const struct trace_process *process,
                                        uint32_t thread),
                         void *context) {
    pthread_mutex_lock(&tasks->lock);
    MAP_EACH (entry, &tasks->processes) {
        const struct process *process = (void *)(uintptr_t)entry->value;
        if (process->is_keyed && process->row.ending == TRACE_STILL_RUNNING)
            report(context, &process->row, process->first_thread);
    }
    pthread_mutex_unlock(&tasks->lock);
}

void images_add_blind_spot(struct tasks *tasks, uint32_t id, const char *why) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, id);
    if (process)
        registry_add_blind_spot(tasks, process, why);
    pthread_mutex_unlock(&tasks->lock);
}

void images_add_blind_spot_of(struct tasks *tasks, uint32_t pid, int64_t time_ns, const char *why) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_living_process(tasks, pid, time_ns);
    if (process)
        registry_add_blind_spot(tasks, process, why);
    pthread_mutex_unlock(&tasks->lock);
}

bool images_has_blind_spot(struct tasks *tasks, uint32_t id) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, id);
    bool has_one = process && *process->row.blind_spot;
    pthread_mutex_unlock(&tasks->lock);
    return has_one;
}

void images_note_pause(struct tasks *tasks, uint32_t id, int64_t time_ns, bool is_end) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, id);
    if (process)
        registry_note_pause(tasks, process, time_ns, is_end);
    pthread_mutex_unlock(&tasks->lock);
}

void images_set_unscanned(struct tasks *tasks, uint32_t id, const char *why) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, id);
    if (process)
        registry_set_unscanned(tasks, process, why);
    pthread_mutex_unlock(&tasks->lock);
}

void images_set_command(struct tasks *tasks, uint32_t id, const char *arguments, size_t length) {
    char *command = command_of_bytes(arguments, length);
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process(tasks, id);
    if (process) {
        registry_set_command(tasks, process, command);
        if (!tasks->kernel_reports && id != 1)
            registry_name_process(tasks, process, arguments);
    }
    pthread_mutex_unlock(&tasks->lock);
    free(command);
}

void images_name_thread(struct tasks *tasks, uint32_t id, const char *name, bool is_own,
                        int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    struct thread *thread = registry_thread(tasks, id);
    if (thread)
        registry_name_thread(tasks, thread, name, is_own, time_ns);
    pthread_mutex_unlock(&tasks->lock);
}

bool images_thread_has_ended(struct tasks *tasks, uint32_t id, int64_t *end_ns) {
    pthread_mutex_lock(&tasks->lock);
    const struct thread *thread = registry_thread(tasks, id);
    bool has_ended = !thread || thread->row.ended;
    if (thread && has_ended)
        *end_ns = thread->row.end_ns;
    pthread_mutex_unlock(&tasks->lock);
    return has_ended;
}
