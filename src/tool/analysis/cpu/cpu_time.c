#include "analysis/cpu/cpu_time.h"

#include "base/numbers.h"
#include "trace/counted_events.h"
#include "trace/cpu_remainder.h"

void cpu_time_walk(struct trace *trace, const struct trace_filter *filter,
                   void (*visit)(void *context, const struct cpu_time *time), void *context) {
    int64_t accounted_ns = 0;
    bool counts_events = trace_sample_event(trace);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_SAMPLES, filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));) {
        int64_t weight = counts_events ? sample->event_count : sample->weight_ns;
        if (sample->event && !weight)
            continue;
        add_capped(&accounted_ns, weight);
        visit(context, &(struct cpu_time){CPU_SAMPLED, {weight, 1}, NULL, *sample});
    }
    trace_rows_close(rows);
    if (counts_events)
        return;
    rows = trace_rows_open(trace, TRACE_UNSAMPLED_TIME, filter);
    for (const struct trace_unsampled_time *row; (row = trace_rows_next(rows));) {
        add_capped(&accounted_ns, row->kernel_ns);
        visit(context, &(struct cpu_time){CPU_UNSAMPLED_KERNEL,
                                          {row->kernel_ns, 0},
                                          "[kernel, not sampled]",
                                          {.time_ns = row->time_ns, .thread = row->thread}});
    }
    trace_rows_close(rows);
    int64_t remainder_ns = cpu_remainder_ns(trace, filter, accounted_ns);
    if (remainder_ns)
        visit(context,
              &(struct cpu_time){CPU_NOT_RECORDED, {remainder_ns, 0}, .label = "[not recorded]"});
}
