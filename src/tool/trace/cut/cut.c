#include "trace/cut/cutter.h"

#include "base/units.h"

static void note_shortenings(const struct cutter *cutter) {
    uint64_t count = cutter->counts.shortened_zones;
    if (count)
        trace_writer_note(cutter->writer, "%s %s beyond this range, and %s shortened to it",
                          format_count(count).text, count == 1 ? "zone reached" : "zones reached",
                          count == 1 ? "is" : "are");
}

struct cut_counts trace_cut(struct trace *trace, int64_t from_ns, int64_t to_ns,
                            struct trace_writer *writer) {
    struct cutter cutter = {.trace = trace,
                            .writer = writer,
                            .range = {.from_ns = from_ns, .to_ns = to_ns},
                            .end_ns = min_i64(to_ns, trace_end_ns(trace))};
    cutter.counts.dur_ns = cutter.end_ns - from_ns;
    cut_definitions_start(&cutter);
    cut_zones(&cutter);
    cut_rows(&cutter);
    cut_heap(&cutter);
    note_shortenings(&cutter);
    // The new file is whole, so nothing else would tell its reader of these.
    const char *warning;
    for (size_t i = 0; (warning = trace_warning(trace, i)); i++)
        trace_writer_note(writer, "in the file that this was cut from: %s", warning);
    cut_definitions_free(&cutter);
    return cutter.counts;
}
