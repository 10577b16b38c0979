#include "record/tasks/observed_threads.h"

#include "base/numbers.h"
#include "record/tasks/registry.h"

// Tids are reused, so this is the oldest with that tid that was not over by then.
static struct thread *known_thread(const struct tasks *tasks, const struct process *process,
                                   uint32_t tid, int64_t start_ns) {
    struct thread *found = NULL;
    for (struct thread *thread = registry_thread_at(tasks, tid, INT64_MAX);
         thread && !thread->is_sighted && (!thread->row.ended || thread->row.end_ns >= start_ns);
         thread = registry_thread(tasks, thread->earlier))
        if (thread->row.process == process->row.id)
            found = thread;
    return found;
}

uint32_t observed_thread_started(struct tasks *tasks, struct task_id task, int64_t start_ns) {
    pthread_mutex_lock(&tasks->lock);
    struct process *process = registry_process_at(tasks, task.pid, start_ns);
    if (!process)
        process = registry_fork(tasks, NULL, task.pid, true, start_ns);
    start_ns = max_i64(start_ns, process->row.start_ns);
    struct thread *thread = known_thread(tasks, process, task.tid, start_ns);
    if (thread)
        registry_start_thread(tasks, thread, start_ns);
    else
        thread = registry_add_thread(tasks, process, task.tid, true, start_ns);
    thread->is_sighted = true;
    uint32_t id = thread->row.id;
    pthread_mutex_unlock(&tasks->lock);
    return id;
}

void observed_thread_named(struct tasks *tasks, uint32_t id, const char *name, int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    struct thread *thread = registry_thread(tasks, id);
    if (thread)
        registry_name_thread(tasks, thread, name, false, time_ns);
    pthread_mutex_unlock(&tasks->lock);
}

void observed_thread_ended(struct tasks *tasks, uint32_t id, int64_t time_ns) {
    pthread_mutex_lock(&tasks->lock);
    struct thread *thread = registry_thread(tasks, id);
    if (thread)
        registry_end_thread(tasks, thread, time_ns);
    pthread_mutex_unlock(&tasks->lock);
}
