// A thread is *followed* once it has events of its own. A new thread inherits them early in the
// fork, and the kernel reports it at the end. So the child of a fork that was under way while they
// were opened may have all, some or none, and nothing tells which. Such a child is followed too,
// and of two events that do the same job for a thread, only the first to be heard from counts.
//
// A thread is *settled* once it cannot be in such a fork: it has slept, run its own code or
// finished a fork. Its children need nothing. /proc is searched until all are settled and no other
// turns up.
#include "record/linux/perf/running_threads.h"

#include "base/memory.h"
#include "record/linux/attach/process_tree.h"
#include "record/linux/perf/records.h"
#include "record/linux/perf/settings.h"
#include "record/linux/perf/thread_events.h"
#include "record/linux/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

// A listing may skip a thread while others exit, so one that finds nothing is not enough.
enum { QUIET_SEARCHES = 2, MOST_SEARCHES = 64, SETTLING_PAUSE_US = 1000 };

#define LONGEST_SETTLING_NS (100 * NS_PER_MS)
#define NEVER UINT64_MAX

struct known_thread {
    struct task_id task;
    uint64_t since; // earlier records are dropped; NEVER while `tasks` does not know of it
    uint64_t followed, settled; // or NEVER
    bool needs_events, has_ended;
    bool awaits_fork; // it was found in /proc, and the report of its start may yet come
    struct ring *fork_ring;
    struct {
        struct task_record fields;
        struct record_origin origin;
    } fork; // if `fork_ring` is set: held back until it shows that it has inherited events
    uint64_t event_ids[]; // for each ring, or 0
};

struct running_threads {
    struct sampler_options options;
    struct thread_events opener;
    struct process_tree tree;
    struct map by_tid;
    ARRAY(struct task_id) queue; // the last search's finds, the oldest last
    uint32_t searches, quiet_searches;
    uint64_t last_followed;
    bool is_searching, gave_up;
    bool is_attached; // the first round of searches is over
    size_t followed, short_of_files, refused;
    uint32_t first_refused_pid;
    int first_refusal;
};

struct running_threads *running_threads_create(const struct sampler_options *options,
                                               struct events *events, struct error *error) {
    struct thread_events opener;
    const struct attach_request *request = options->attach;
    if (!thread_events_prepare(&opener, events, request->pids.items[0], request->omits_children,
                               error))
        return NULL;
    struct running_threads *threads = memory_zeroed(1, sizeof *threads);
    *threads = (struct running_threads){
        .options = *options, .opener = opener, .tree = process_tree_create(request, NULL)};
    threads->is_searching = true;
    return threads;
}

static struct known_thread *add_thread(struct running_threads *threads, struct task_id task,
                                       uint64_t since, uint64_t settled) {
    free(map_get_pointer(&threads->by_tid, task.tid));
    size_t rings = threads->opener.events->rings.count;
    struct known_thread *thread = memory_zeroed(1, sizeof *thread + rings * sizeof(uint64_t));
    thread->task = task;
    thread->since = since;
    thread->followed = NEVER;
    thread->settled = settled;
    map_put(&threads->by_tid, task.tid, (uintptr_t)thread);
    return thread;
}

static void settle_if_asleep(struct known_thread *thread) {
    struct procfs_stat stat;
    // Within a fork a thread sleeps only as 'D'.
    if (!procfs_read_stat(thread->task, &stat) || (stat.state != 'R' && stat.state != 'D'))
        thread->settled = perf_clock_ns();
}

// Only now, since a switch on one CPU could be missed while those of another were reported.
static void announce(struct running_threads *threads, struct translator *translator,
                     struct known_thread *thread) {
    struct task_id task = thread->task;
    struct tasks *tasks = threads->options.tasks;
    thread->since = perf_clock_ns();
    thread->awaits_fork = !thread->fork_ring;
    thread->fork_ring = NULL;
    int64_t time_ns = (int64_t)thread->since - threads->options.origin_ns;
    const struct known_thread *first = map_get_pointer(&threads->by_tid, task.pid);
    bool is_new = (!first || first == thread || first->since == NEVER) &&
                  process_tree_announce(tasks, task.pid, true, time_ns);
    translator_found_thread(translator, task, time_ns);
    if (is_new && first && first->has_ended)
        tasks_exited(tasks, first->task, time_ns);
}

static void count_refusal(struct running_threads *threads, uint32_t pid, int cause) {
    struct trace_loss row = {.time_ns = (int64_t)perf_clock_ns() - threads->options.origin_ns,
                             .count = 1,
                             .kind = "unsampled threads"};
    trace_writer_add(threads->options.writer, TRACE_LOSSES, &row);
    if (cause == EMFILE) {
        threads->short_of_files++;
    } else if (!threads->refused++) {
        threads->first_refused_pid = pid;
        threads->first_refusal = cause;
    }
}

// False if it needed nothing.
static bool follow(struct running_threads *threads, struct translator *translator,
                   struct task_id task) {
    struct known_thread *thread = map_get_pointer(&threads->by_tid, task.tid);
    if (thread && !thread->needs_events)
        return false;
    if (!thread)
        thread = add_thread(threads, task, NEVER, NEVER);
    thread->needs_events = false;
    int failure = thread_events_open(&threads->opener, task.tid);
    if (!failure || failure == ESRCH) // either may have started others unseen
        threads->quiet_searches = 0;
    if (!failure) {
        if (thread->since == NEVER)
            announce(threads, translator, thread);
        threads->followed++;
        threads->last_followed = thread->followed = perf_clock_ns();
        thread->settled = NEVER;
        settle_if_asleep(thread);
    } else if (thread->since != NEVER) {
        thread->settled = 0; // what it has inherited must do
    } else if (failure == ESRCH) {
        thread->has_ended = !thread->fork_ring; // or else its records may be on their way
    } else {
        count_refusal(threads, task.pid, failure);
    }
    return true;
}

static bool all_have_settled(struct running_threads *threads) {
    bool all_have = true;
    MAP_EACH (entry, &threads->by_tid) {
        struct known_thread *thread = (void *)(uintptr_t)entry->value;
        if (thread->since == NEVER || thread->has_ended)
            continue;
        if (thread->settled == NEVER)
            settle_if_asleep(thread);
        all_have &= thread->settled != NEVER;
    }
    return all_have;
}

static void search(struct running_threads *threads) {
    process_tree_refresh(&threads->tree);
    for (size_t i = threads->tree.members.count; i--;) {
        uint32_t pid = threads->tree.members.items[i].pid;
        struct tids tids = procfs_threads(pid);
        while (tids.count)
            ARRAY_PUSH(&threads->queue, (struct task_id){pid, tids.items[--tids.count]});
        ARRAY_FREE(&tids);
    }
    threads->searches++;
    threads->quiet_searches++; // until it proves otherwise
}

// They were kept so that a search would not take them for threads that it had missed.
static void forget_ended(struct running_threads *threads) {
    struct map living = {0};
    MAP_EACH (entry, &threads->by_tid) {
        struct known_thread *thread = (void *)(uintptr_t)entry->value;
        if (thread->has_ended)
            free(thread);
        else
            map_put(&living, entry->key, entry->value);
    }
    map_free(&threads->by_tid);
    threads->by_tid = living;
}

bool running_threads_step(struct running_threads *threads, struct translator *translator) {
    if (!threads->is_searching)
        return false;
    while (threads->queue.count)
        if (follow(threads, translator, threads->queue.items[--threads->queue.count]))
            return true;
    if (!threads->is_attached && perf_clock_ns() - threads->last_followed < LONGEST_SETTLING_NS &&
        !all_have_settled(threads)) {
        usleep(SETTLING_PAUSE_US);
        return true;
    }
    if (threads->quiet_searches < QUIET_SEARCHES && threads->searches < MOST_SEARCHES) {
        search(threads);
        return true;
    }
    threads->gave_up |= !threads->quiet_searches;
    threads->is_searching = false;
    threads->is_attached = true;
    threads->searches = 0;
    forget_ended(threads);
    return false;
}

// Old kernels cannot keep the events from children.
static bool is_left_out(const struct running_threads *threads, uint32_t pid) {
    ARRAY_EACH (named, &threads->options.attach->pids)
        if (*named == pid)
            return false;
    return threads->options.attach->omits_children;
}

static struct known_thread *add_doubtful(struct running_threads *threads, struct task_id task) {
    struct known_thread *thread = add_thread(threads, task, NEVER, NEVER);
    thread->needs_events = true;
    process_tree_add(&threads->tree, task.pid);
    threads->is_searching = true;
    threads->quiet_searches = 0;
    return thread;
}

// Returns whether the record is to be passed on.
static bool take_fork(struct running_threads *threads, const struct known_thread *parent,
                      struct ring *ring, const struct perf_event_header *record) {
    const struct task_record *fields = (const void *)record;
    const struct record_origin *origin = record_origin(record);
    struct task_id task = {fields->pid, fields->tid};
    struct known_thread *child = map_get_pointer(&threads->by_tid, task.tid);
    if (is_left_out(threads, task.pid) || (child && child->awaits_fork))
        return false;
    if (origin->time > parent->settled) {
        add_thread(threads, task, 0, 0);
        return true;
    }
    child = add_doubtful(threads, task);
    // By now it is all but sure to have every event or none.
    if (threads->is_attached && origin->time >= parent->since) {
        child->fork_ring = ring;
        child->fork.fields = *fields;
        child->fork.fields.header.size = sizeof child->fork;
        child->fork.origin = *origin;
    }
    return false;
}

// NULL if it is not recorded. An unknown one has taken over its process's id at an exec, or the
// report of its start was lost, or came before there was an event to hear it.
static struct known_thread *author_of(struct running_threads *threads,
                                      const struct perf_event_header *record) {
    struct task_id task = {record_origin(record)->pid, record_origin(record)->tid};
    struct known_thread *thread = map_get_pointer(&threads->by_tid, task.tid);
    if (thread && !thread->has_ended)
        return thread;
    if (record->type == PERF_RECORD_EXIT || is_left_out(threads, task.pid) ||
        (thread && (thread->since == NEVER || !record_is_exec(record))))
        return NULL;
    return threads->is_searching && !thread ? add_doubtful(threads, task)
                                            : add_thread(threads, task, 0, 0);
}

static bool is_duplicate(const struct running_threads *threads, struct known_thread *thread,
                         const struct ring *ring, uint64_t event_id) {
    uint64_t *first_id = &thread->event_ids[ring - threads->opener.events->rings.items];
    if (!*first_id)
        *first_id = event_id;
    return *first_id != event_id;
}

static bool shows_end_of_any_fork(const struct perf_event_header *record) {
    return record->type == PERF_RECORD_FORK ||
           (record->type == PERF_RECORD_SAMPLE &&
            (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER);
}

// Returns whether its start was passed on.
static bool take_exit(struct running_threads *threads, struct known_thread *thread) {
    bool was_announced = thread->since != NEVER;
    thread->has_ended = true;
    thread->needs_events = thread->awaits_fork = false;
    if (!threads->is_searching)
        free((void *)(uintptr_t)map_remove(&threads->by_tid, thread->task.tid));
    return was_announced;
}

static bool admit(struct running_threads *threads, struct translator *translator, struct ring *ring,
                  const struct perf_event_header *record) {
    const struct record_origin *origin = record_origin(record);
    struct known_thread *thread = author_of(threads, record);
    if (!thread || is_duplicate(threads, thread, ring, origin->event_id))
        return false;
    if (thread->fork_ring) {
        translator_take(translator, thread->fork_ring, &thread->fork.fields.header);
        thread->fork_ring = NULL;
        thread->since = 0;
    }
    thread->awaits_fork = false;
    if (record->type == PERF_RECORD_EXIT)
        return take_exit(threads, thread);
    bool is_wanted = record->type == PERF_RECORD_FORK ? take_fork(threads, thread, ring, record)
                                                      : origin->time >= thread->since;
    if (thread->settled == NEVER && origin->time > thread->followed &&
        shows_end_of_any_fork(record))
        thread->settled = origin->time;
    return is_wanted;
}

void running_threads_take(struct running_threads *threads, struct translator *translator,
                          struct ring *ring, const struct perf_event_header *record) {
    if (!record_is_of_one_thread(ring, record) || admit(threads, translator, ring, record))
        translator_take(translator, ring, record);
}

void running_threads_tell(const struct running_threads *threads,
                          void (*say)(void *context, const char *line), void *context) {
    size_t all = threads->followed + threads->short_of_files + threads->refused;
    int cause = threads->first_refusal;
    struct error line;
    if (threads->short_of_files) {
        error_set(&line,
                  "%zu of %zu threads have no samples and no waits, for want of open files: "
                  "raise `ulimit -n` to %" PRIu64,
                  threads->short_of_files, all, thread_events_limit_for(&threads->opener, all));
        say(context, line.message);
    }
    if (threads->refused) {
        error_set(&line, "%zu of %zu threads have no samples and no waits, first in process %u: %s",
                  threads->refused, all, threads->first_refused_pid,
                  cause == EACCES || cause == EPERM ? "you may not debug it; use sudo"
                                                    : strerror(cause));
        say(context, line.message);
    }
    if (threads->gave_up)
        say(context, "threads came and went faster than weft could attach to them, so some may "
                     "have no samples and no waits");
}

void running_threads_destroy(struct running_threads *threads) {
    MAP_EACH (entry, &threads->by_tid)
        free((void *)(uintptr_t)entry->value);
    map_free(&threads->by_tid);
    ARRAY_FREE(&threads->queue);
    process_tree_free(&threads->tree);
    free(threads);
}
