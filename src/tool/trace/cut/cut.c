#include "trace/cut/cutter.h"

#include "base/memory.h"
#include "base/units.h"

static void note_shortenings(const struct trace_join *join) {
    uint64_t count = join->counts.shortened_zones;
    if (count)
        trace_writer_note(join->writer, "%s %s" SHORTENING_WORDS "%s shortened to it",
                          format_count(count).text, count == 1 ? "zone reached" : "zones reached",
                          count == 1 ? "is" : "are");
}

struct trace_join *trace_join_start(struct trace_writer *writer) {
    struct trace_join *join = memory_zeroed(1, sizeof *join);
    join->writer = writer;
    return join;
}

void trace_join_add(struct trace_join *join, const struct join_part *part) {
    struct cutter cutter = {
        .join = join,
        .trace = part->trace,
        .writer = join->writer,
        .range = {.from_ns = part->from_ns, .to_ns = part->to_ns, .threads = part->threads},
        .end_ns = min_i64(part->to_ns, trace_end_ns(part->trace)),
        .start_ns = part->start_ns,
        .is_alone = !join->has_parts && part->is_last,
        .continues = join->is_going_on,
        .goes_on = part->goes_on,
        .is_last = part->is_last};
    join->counts.dur_ns = part->start_ns + cutter.end_ns - part->from_ns;
    cut_definitions_start(&cutter);
    cut_zones(&cutter);
    cut_rows(&cutter);
    cut_heap(&cutter);
    cut_code(&cutter);
    cut_note_running_tasks(&cutter);
    // The new file is whole, so nothing else would tell its reader of these.
    const char *warning;
    for (size_t i = 0; (warning = trace_warning(part->trace, i)); i++)
        trace_writer_note(join->writer, "in the file that this was cut from: %s", warning);
    cut_definitions_free(&cutter);
    join->has_parts = true;
    join->is_going_on = part->goes_on;
}

int64_t trace_join_finish(struct trace_join *join) {
    INVARIANT(!join->is_going_on); // so no track, row or stream is left open
    note_shortenings(join);
    int64_t end_ns = join->counts.dur_ns;
    for (enum trace_table table = 0; table < TRACE_FIRST_EVENT_TABLE; table++)
        cut_forget_shared(join, table);
    interner_free(&join->notes);
    interner_free(&join->texts);
    ARRAY_FREE(&join->processes);
    ARRAY_FREE(&join->thread_starts_ns);
    ARRAY_FREE(&join->tracks);
    map_free(&join->running_processes);
    map_free(&join->running_threads);
    map_free(&join->heap_streams);
    free(join);
    return end_ns;
}

struct cut_counts trace_cut(struct trace *trace, int64_t from_ns, int64_t to_ns,
                            struct trace_writer *writer) {
    struct trace_join *join = trace_join_start(writer);
    trace_join_add(join, &(struct join_part){trace, from_ns, to_ns, .is_last = true});
    struct cut_counts counts = join->counts;
    trace_join_finish(join);
    return counts;
}
