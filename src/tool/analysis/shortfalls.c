#include "analysis/shortfalls.h"

#include "analysis/sums.h"
#include "base/numbers.h"
#include "trace/heap_writer.h"
#include "trace/range.h"

#include <string.h>

struct stall_totals stall_totals_compute(struct trace *trace, const struct trace_filter *filter) {
    struct stall_totals totals = {0};
    struct trace_rows *rows = trace_rows_open_touching(trace, TRACE_STALLS, filter);
    for (const struct trace_stall *stall; (stall = trace_rows_next(rows));) {
        totals.count++;
        add_capped(&totals.total_ns, range_part_ns(filter, stall->time_ns, stall->dur_ns));
        totals.longest_ns = max_i64(totals.longest_ns, stall->dur_ns);
    }
    trace_rows_close(rows);
    return totals;
}

struct loss_totals loss_totals_compute(struct trace *trace) {
    struct loss_totals totals = {0};
    struct trace_rows *rows = trace_rows_open(trace, TRACE_LOSSES, &TRACE_EVERYTHING);
    for (const struct trace_loss *loss; (loss = trace_rows_next(rows));) {
        uint32_t id = interner_add(&totals.names, loss->kind, strlen(loss->kind));
        if (id > totals.kinds.count)
            ARRAY_PUSH(&totals.kinds, (struct loss_total){interner_text(&totals.names, id), 0,
                                                          loss->time_ns, loss->time_ns});
        struct loss_total *total = &totals.kinds.items[id - 1];
        total->count += loss->count;
        total->first_ns = min_i64(total->first_ns, loss->time_ns);
        total->last_ns = max_i64(total->last_ns, loss->time_ns);
    }
    trace_rows_close(rows);
    return totals;
}

void loss_totals_free(struct loss_totals *totals) {
    ARRAY_FREE(&totals->kinds);
    interner_free(&totals->names);
}

const char *heap_doubt(struct trace *trace) {
    const char *doubt = NULL;
    if (trace_warning(trace, 0))
        doubt = trace_is_finished(trace) ? "the file is damaged" : "the file is incomplete";
    struct loss_totals losses = loss_totals_compute(trace);
    ARRAY_EACH (loss, &losses.kinds) {
        if (strcmp(loss->kind, LOSS_HEAP_EVENTS) == 0)
            doubt = "heap events were dropped";
        else if (strcmp(loss->kind, LOSS_MISSED_FREES) == 0 && !doubt)
            doubt = "some blocks were freed unseen";
    }
    loss_totals_free(&losses);
    return doubt;
}
