#include "analysis/heap/blind_spots.h"

// A forked child has its parent's code, and says nothing itself.
static const char *own_or_inherited(const struct trace *trace,
                                    const struct trace_process *process) {
    enum { MOST_FORKS = 64 };
    for (int forks = 0; !*process->blind_spot && forks < MOST_FORKS; forks++) {
        const struct trace_process *parent = trace_process(trace, process->parent);
        if (!parent->id || parent->pid == process->pid || process->ending == TRACE_REPLACED ||
            strcmp(parent->command, process->command) != 0)
            break;
        process = parent;
    }
    return process->blind_spot;
}

struct blind_spots blind_spots_find(const struct trace *trace) {
    struct blind_spots spots = {0};
    if (!trace_info(trace, "heap", 0))
        return spots;
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        const struct trace_process *process = trace_process(trace, id);
        const char *why = *process->untraced ? process->untraced : own_or_inherited(trace, process);
        if (*why)
            ARRAY_PUSH(&spots, (struct blind_spot){process, why});
    }
    const char *note;
    for (size_t i = 0; (note = trace_info(trace, "note", i)); i++)
        // The launch's own warning repeats why the first process is untraced.
        if (strstr(note, "--heap ") && !strstr(note, "--heap cannot see the allocations"))
            ARRAY_PUSH(&spots, (struct blind_spot){NULL, note});
    return spots;
}

bool has_blind_spots(const struct trace *trace) {
    struct blind_spots spots = blind_spots_find(trace);
    free(spots.items);
    return spots.count;
}
