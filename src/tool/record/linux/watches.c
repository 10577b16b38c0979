#include "record/tasks/watches.h"

#include "record/drain/clock.h"
#include "record/linux/process_end.h"
#include "record/linux/procfs.h"
#include "wire/layout.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Leaves descriptors for the sampler and for modules. Parents report most endings anyway.
enum { MOST_WATCHES = 256 };

// Linux 6.15 and later keep the exit status for the holders of a pidfd.
struct pidfd_facts {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_code;
};
#define PIDFD_GET_FACTS _IOWR(0xff, 11, struct pidfd_facts)
enum { PIDFD_FACT_EXIT = 1 << 3 };

// After setns() a child's pid is not the recorder's, with nothing to show it. Whoever has that pid
// here is then a stranger, and has a stranger for a parent.
static bool is_of_the_recording(const struct tasks *tasks, uint32_t pid) {
    uint32_t parent = task_parent(pid);
    return !parent || pid == tasks->first_pid || parent == (uint32_t)getpid() ||
           map_get(&tasks->processes_by_pid, parent);
}

void watches_add(struct tasks *tasks, struct process *process) {
    ARRAY_EACH (watch, &tasks->watches)
        if (watch->process == process->row.id)
            return;
    if (!process->is_keyed || process->is_gone || tasks->watches.count == MOST_WATCHES)
        return;
    int pidfd = process_end_open(process->row.pid);
    bool is_entry = pidfd < 0 && errno != ESRCH;
    if (is_entry)
        pidfd = process_end_open_entry(process->row.pid);
    if (pidfd >= 0 && (process->was_found || is_of_the_recording(tasks, process->row.pid))) {
        ARRAY_PUSH(&tasks->watches, (struct watch){pidfd, process->row.id, is_entry});
    } else if (pidfd >= 0) {
        close(pidfd);
    } else if (errno == ESRCH) {
        registry_end_process(tasks, process, TRACE_ENDED_UNSEEN, 0, clock_now_ns(tasks->clock));
        if (process->image_flags & WIRE_IMAGE_RAW_CLONE)
            registry_mark_gone(tasks, process);
    }
}

void watches_reap(struct tasks *tasks, struct process *process, uint32_t status, int64_t time_ns) {
    if (WIFSIGNALED(status))
        registry_end_process(tasks, process, TRACE_KILLED, WTERMSIG(status), time_ns);
    else
        registry_end_process(tasks, process, TRACE_EXITED, WEXITSTATUS(status), time_ns);
}

// True once there is no more to learn.
static bool check(struct tasks *tasks, struct watch *watch, short events, int64_t now_ns) {
    struct process *process = registry_process(tasks, watch->process);
    if (!process)
        return true;
    if (watch->is_entry ? !process_end_shows_in_entry((int)watch->handle) : !events)
        return false;
    registry_end_process(tasks, process, TRACE_ENDED_UNSEEN, 0, now_ns);
    registry_mark_gone(tasks, process);
    struct pidfd_facts facts = {.mask = PIDFD_FACT_EXIT};
    if (ioctl((int)watch->handle, PIDFD_GET_FACTS, &facts) != 0)
        return true;
    if (facts.mask & PIDFD_FACT_EXIT)
        watches_reap(tasks, process, (uint32_t)facts.exit_code, now_ns);
    return facts.mask & PIDFD_FACT_EXIT;
}

void watches_check(struct tasks *tasks) {
    struct pollfd polled[MOST_WATCHES];
    size_t count = tasks->watches.count, kept = 0;
    for (size_t i = 0; i < count; i++)
        polled[i] = (struct pollfd){.fd = (int)tasks->watches.items[i].handle, .events = POLLIN};
    if (poll(polled, count, 0) <= 0)
        return;
    int64_t now_ns = clock_now_ns(tasks->clock);
    for (size_t i = 0; i < count; i++) {
        if (check(tasks, &tasks->watches.items[i], polled[i].revents, now_ns))
            close(polled[i].fd);
        else
            tasks->watches.items[kept++] = tasks->watches.items[i];
    }
    tasks->watches.count = kept;
}

void watches_free(struct tasks *tasks) {
    ARRAY_EACH (watch, &tasks->watches)
        close((int)watch->handle);
    ARRAY_FREE(&tasks->watches);
}
