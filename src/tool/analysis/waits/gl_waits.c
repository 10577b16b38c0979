#include "analysis/waits/gl_waits.h"

#include "analysis/sums.h"
#include "base/array.h"
#include "base/numbers.h"
#include "patterns/gl_names.h"

enum { SHORTEST_BLOCK_NS = 5000 };

static int compare_stretches(const void *first, const void *second) {
    const struct gl_stretch *a = first, *b = second;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->start_ns, b->start_ns);
}

struct gl_waits gl_waits_load(struct trace *trace) {
    struct gl_waits calls = {0};
    bool has_gl = false;
    for (uint32_t site = 1; site <= trace_last_id(trace, TRACE_SITES) && !has_gl; site++)
        has_gl =
            glob_list_matches(GL_FUNCTIONS " " VULKAN_FUNCTIONS, trace_site(trace, site)->name);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_CALLS, &TRACE_EVERYTHING);
    for (const struct trace_call *row; has_gl && (row = trace_rows_next(rows));)
        if (row->dur_ns >= SHORTEST_BLOCK_NS &&
            glob_list_matches(GL_FUNCTIONS " " VULKAN_FUNCTIONS,
                              trace_site(trace, row->site)->name))
            ARRAY_PUSH(&calls, (struct gl_stretch){row->thread, row->time_ns,
                                                   row->time_ns + capped_duration(row->dur_ns)});
    trace_rows_close(rows);
    ARRAY_SORT(&calls, compare_stretches);
    for (size_t i = 1; i < calls.count; i++) // under Zink, Vulkan's lie within GL's
        if (calls.items[i].thread == calls.items[i - 1].thread)
            calls.items[i].end_ns = max_i64(calls.items[i].end_ns, calls.items[i - 1].end_ns);
    return calls;
}

bool gl_waits_has(const struct gl_waits *calls, const struct trace_wait *wait) {
    struct gl_stretch wanted = {wait->thread, wait->time_ns, 0};
    size_t low =
        PARTITION_POINT(i, 0, calls->count, compare_stretches(&calls->items[i], &wanted) <= 0);
    return low && calls->items[low - 1].thread == wait->thread &&
           wait->time_ns < calls->items[low - 1].end_ns;
}
