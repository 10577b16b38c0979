#include "analysis/selection.h"

#include "base/memory.h"
#include "base/units.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool *select_no_threads(const struct trace *trace) {
    return memory_zeroed((size_t)trace_last_id(trace, TRACE_THREADS) + 1, sizeof(bool));
}

bool select_threads_named(const struct trace *trace, const char *pattern, bool *threads) {
    int64_t tid;
    struct error ignored;
    bool is_tid = parse_integer(pattern, 1, UINT32_MAX, &tid, &ignored), found = false;
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--) {
        const struct trace_thread *thread = trace_thread(trace, id);
        if ((is_tid && thread->tid == tid) || strcmp(pattern, thread->name) == 0 ||
            fnmatch(pattern, thread->name, 0) == 0)
            threads[id] = found = true;
    }
    select_group_tracks(trace, threads);
    return found;
}

char *program_of_process(const struct trace_process *process) {
    const char *start = process->command + (*process->command == '\'');
    size_t length = strcspn(start, start > process->command ? "'" : " ");
    for (size_t i = length; i--;)
        if (start[i] == '/' || start[i] == '\\')
            return string_copy_bytes(start + i + 1, length - i - 1);
    return string_copy_bytes(start, length);
}

bool select_processes_named(const struct trace *trace, const char *pattern, bool *threads) {
    int64_t pid;
    struct error ignored;
    bool is_pid = parse_integer(pattern, 1, UINT32_MAX, &pid, &ignored), found = false;
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--) {
        const struct trace_process *process =
            trace_process(trace, trace_thread(trace, id)->process);
        char *program = program_of_process(process);
        size_t word = strcspn(program, " :"); // a server may have put more into its title
        if ((is_pid && process->pid == pid) || strcmp(pattern, program) == 0 ||
            (strlen(pattern) == word && strncmp(pattern, program, word) == 0) ||
            fnmatch(pattern, program, 0) == 0)
            threads[id] = found = true;
        free(program);
    }
    return found;
}

void select_group_tracks(const struct trace *trace, bool *threads) {
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--)
        threads[id] |= threads[trace_thread_behind(trace, id)];
}

bool *select_threads_of_process(const struct trace *trace, const struct trace_filter *filter,
                                uint32_t process) {
    bool *threads = select_no_threads(trace);
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--)
        threads[id] =
            trace_thread(trace, id)->process == process && trace_filter_has_thread(filter, id);
    return threads;
}

bool *select_processes(const struct trace *trace, const struct trace_filter *filter) {
    size_t count = (size_t)trace_last_id(trace, TRACE_PROCESSES) + 1;
    bool *processes = memory_zeroed(count, sizeof *processes);
    if (!filter->thread && !filter->threads)
        return memset(processes, true, count);
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--)
        if (trace_filter_has_thread(filter, id))
            processes[trace_thread(trace, id)->process] = true;
    return processes;
}

// In a damaged file parents may form a circle.
uint64_t thread_across_execs(const struct trace *trace, uint32_t thread) {
    enum { MOST_EXECS = 64 };
    const struct trace_thread *row = trace_thread(trace, thread);
    const struct trace_process *image = trace_process(trace, row->process);
    if (!row->tid || row->tid != image->pid)
        return thread + UINT64_C(1);
    for (int i = 0; i < MOST_EXECS; i++) {
        const struct trace_process *earlier = trace_process(trace, image->parent);
        if (earlier->ending != TRACE_REPLACED || earlier->pid != image->pid)
            break;
        image = earlier;
    }
    return (image->id + UINT64_C(1)) << 33;
}
