#include "record/linux/perf/cpu_threads.h"

#include "base/memory.h"
#include "record/linux/attach/process_tree.h"
#include "record/linux/perf/records.h"
#include "record/linux/perf/settings.h"
#include "record/linux/procfs.h"

enum { THREADS_PER_STEP = 16 };
// In `since_by_tid`. Any other value is the time before which a thread's records are dropped.
enum { FROM_ITS_START = 1 };
#define ENDED UINT64_MAX
// After its exit is reported, a thread goes on in the kernel to free what it had.
#define LONGEST_EXIT_NS (5 * NS_PER_S)

struct exit {
    uint32_t tid;
    uint64_t time;
};

struct cpu_threads {
    struct sampler_options options;
    struct map since_by_tid;
    ARRAY(struct task_id) queue; // the oldest last
    ARRAY(struct exit) exits;    // in order of time
};

struct cpu_threads *cpu_threads_create(const struct sampler_options *options) {
    struct cpu_threads *threads = memory_zeroed(1, sizeof *threads);
    threads->options = *options;
    tasks_follow_cpus(options->tasks);
    struct process_tree tree = process_tree_create(options->attach, options->cgroup);
    process_tree_refresh(&tree);
    while (tree.members.count) {
        uint32_t pid = tree.members.items[--tree.members.count].pid;
        struct tids tids = procfs_threads(pid);
        while (tids.count)
            ARRAY_PUSH(&threads->queue, (struct task_id){pid, tids.items[--tids.count]});
        ARRAY_FREE(&tids);
    }
    process_tree_free(&tree);
    return threads;
}

void cpu_threads_destroy(struct cpu_threads *threads) {
    map_free(&threads->since_by_tid);
    ARRAY_FREE(&threads->queue);
    ARRAY_FREE(&threads->exits);
    free(threads);
}

// /proc shows it as it is now, so it starts now. False if it is gone.
static bool introduce(struct cpu_threads *threads, struct translator *translator,
                      struct task_id task) {
    if (!procfs_is_alive(task))
        return false;
    uint64_t now = perf_clock_ns();
    int64_t time_ns = (int64_t)now - threads->options.origin_ns;
    if (task.tid == task.pid || !map_get(&threads->since_by_tid, task.pid))
        process_tree_announce(threads->options.tasks, task.pid, true, time_ns);
    translator_found_thread(translator, task, time_ns);
    map_put(&threads->since_by_tid, task.tid, now);
    return true;
}

// Its first thread comes first, as the others count on it.
static void introduce_with_process(struct cpu_threads *threads, struct translator *translator,
                                   struct task_id task) {
    if (task.tid != task.pid && !map_get(&threads->since_by_tid, task.pid))
        introduce(threads, translator, (struct task_id){task.pid, task.pid});
    introduce(threads, translator, task);
}

bool cpu_threads_step(struct cpu_threads *threads, struct translator *translator) {
    bool had_any = threads->queue.count;
    for (int i = 0; i < THREADS_PER_STEP && threads->queue.count; i++) {
        struct task_id task = threads->queue.items[--threads->queue.count];
        if (!map_get(&threads->since_by_tid, task.tid))
            introduce(threads, translator, task);
    }
    return had_any;
}

static void note_exit(struct cpu_threads *threads, struct exit exit) {
    map_put(&threads->since_by_tid, exit.tid, ENDED);
    ARRAY_PUSH(&threads->exits, exit);
    if (exit.time - threads->exits.items->time < 2 * LONGEST_EXIT_NS)
        return;
    size_t old = 0;
    for (; exit.time - threads->exits.items[old].time > LONGEST_EXIT_NS; old++)
        if (map_get(&threads->since_by_tid, threads->exits.items[old].tid) == ENDED)
            map_remove(&threads->since_by_tid, threads->exits.items[old].tid);
    ARRAY_REMOVE_FIRST(&threads->exits, old);
}

// False if the child has been introduced already.
static bool note_fork(struct cpu_threads *threads, const struct perf_event_header *record) {
    uint32_t child = ((const struct task_record *)record)->tid;
    uint64_t since = map_get(&threads->since_by_tid, child);
    if (!child || (since != ENDED && since > record_origin(record)->time))
        return false;
    map_put(&threads->since_by_tid, child, FROM_ITS_START);
    return true;
}

// Returns whether the record is to be passed on.
static bool admit(struct cpu_threads *threads, struct translator *translator,
                  const struct perf_event_header *record) {
    const struct record_origin *origin = record_origin(record);
    uint64_t since = map_get(&threads->since_by_tid, origin->tid);
    if (!since)
        introduce_with_process(threads, translator, (struct task_id){origin->pid, origin->tid});
    // One that was gone before it could be looked at counts from its first sign of work on. An
    // ended one that calls exec is another, which has taken over its process's id.
    bool is_gone = !map_get(&threads->since_by_tid, origin->tid);
    if ((is_gone && record->type == PERF_RECORD_SAMPLE) ||
        ((is_gone || since == ENDED) && record_is_exec(record)))
        map_put(&threads->since_by_tid, origin->tid, FROM_ITS_START);
    since = map_get(&threads->since_by_tid, origin->tid);
    if (!since || since == ENDED)
        return false;
    if (record->type == PERF_RECORD_EXIT) {
        note_exit(threads, (struct exit){origin->tid, origin->time});
        return true;
    }
    return origin->time >= since &&
           (record->type != PERF_RECORD_FORK || note_fork(threads, record));
}

// The idle task is 0, and so is one of another pid namespace. One that has been reaped is -1.
void cpu_threads_take(struct cpu_threads *threads, struct translator *translator, struct ring *ring,
                      const struct perf_event_header *record) {
    uint32_t tid = record_origin(record)->tid;
    if (!record_is_of_one_thread(ring, record) ||
        ((int32_t)tid > 0 && admit(threads, translator, record)))
        translator_take(translator, ring, record);
    else if (record->type == PERF_RECORD_SAMPLE && ring->kind == RING_SAMPLES &&
             map_get(&threads->since_by_tid, tid) == ENDED)
        translator_take_late_sample(translator, ring, record);
}
