#include "analysis/path/lifetimes.h"

#include "base/interner.h"
#include "base/memory.h"
#include "base/numbers.h"

// The threads that an exit kills end within this time of each other.
enum { LONGEST_EXIT_NS = 20000000 };

static int compare_ends(const void *first, const void *second) {
    const struct task_end *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->thread, b->thread);
}

static int64_t rank_of_end(const struct trace *trace, uint32_t id) {
    const struct trace_thread *thread = trace_thread(trace, id);
    bool is_main = thread->tid == trace_process(trace, thread->process)->pid;
    return min_i64(thread->end_ns, INT64_MAX / 2) + (is_main ? LONGEST_EXIT_NS : 0);
}

static void link_images(struct lifetimes *lifetimes) {
    const struct trace *trace = lifetimes->trace;
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        const struct trace_process *process = trace_process(trace, id);
        const struct trace_process *parent = trace_process(trace, process->parent);
        if (parent->id && parent->id != id && parent->pid == process->pid &&
            !lifetimes->processes[parent->id].next_image)
            lifetimes->processes[parent->id].next_image = id;
        else
            lifetimes->processes[id].first_image = id;
    }
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++)
        for (uint32_t image = id; image && lifetimes->processes[id].first_image == id;
             image = lifetimes->processes[image].next_image)
            lifetimes->processes[image].first_image = id;
    // Only a damaged file has a ring of execs.
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++)
        if (!lifetimes->processes[id].first_image)
            lifetimes->processes[id] = (struct process_life){.first_image = id};
}

struct lifetimes lifetimes_index(const struct trace *trace) {
    struct lifetimes lifetimes = {
        .trace = trace,
        .processes = memory_zeroed((size_t)trace_last_id(trace, TRACE_PROCESSES) + 1,
                                   sizeof *lifetimes.processes)};
    link_images(&lifetimes);
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        struct process_life *life = &lifetimes.processes[thread->process];
        if (!thread->id || thread->is_fiber)
            continue;
        life->thread_count++;
        if (!life->last_thread || rank_of_end(trace, id) > rank_of_end(trace, life->last_thread))
            life->last_thread = id;
    }
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_THREADS); id++) {
        const struct trace_thread *thread = trace_thread(trace, id);
        // Without the kernel's records, the end of a process is known better than its threads'.
        if (thread->ended && !thread->is_fiber)
            ARRAY_PUSH(
                &lifetimes.ends,
                (struct task_end){
                    min_i64(thread->end_ns, max_i64(trace_process(trace, thread->process)->end_ns,
                                                    thread->start_ns)),
                    id, lifetimes.processes[thread->process].last_thread == id});
    }
    ARRAY_SORT(&lifetimes.ends, compare_ends);
    return lifetimes;
}

void lifetimes_free(struct lifetimes *lifetimes) {
    free(lifetimes->processes);
    ARRAY_FREE(&lifetimes->ends);
}

uint32_t lifetimes_forker(const struct lifetimes *lifetimes, uint32_t process) {
    return trace_process(lifetimes->trace, lifetimes->processes[process].first_image)->parent;
}

uint32_t lifetimes_last_image(const struct lifetimes *lifetimes, uint32_t process) {
    while (lifetimes->processes[process].next_image)
        process = lifetimes->processes[process].next_image;
    return process;
}

uint32_t lifetimes_before_exec(const struct lifetimes *lifetimes, uint32_t id) {
    const struct trace_thread *thread = trace_thread(lifetimes->trace, id);
    const struct trace_process *process = trace_process(lifetimes->trace, thread->process);
    return thread->tid == process->pid && process->id &&
                   lifetimes->processes[process->parent].next_image == process->id
               ? lifetimes->processes[process->parent].last_thread
               : 0;
}

const char *program_name(const struct trace *trace, uint32_t process, struct interner *names) {
    const char *command = trace_process(trace, process)->command;
    bool is_quoted = *command == '\'';
    command += is_quoted;
    size_t length = strcspn(command, is_quoted && *command == '/' ? "'" : " '");
    const char *slash = memrchr(command, '/', length), *start = slash ? slash + 1 : command;
    length -= (size_t)(start - command);
    length -= length && start[length - 1] == ':';
    return length ? interner_text(names, interner_add(names, start, length))
                  : interner_keep(names, "unknown program");
}
