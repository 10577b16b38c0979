// What the parts of a cut share.
#pragma once

#include "base/numbers.h"
#include "trace/cut.h"
#include "trace/reader_internal.h"

struct cutter {
    struct trace *trace;
    struct trace_writer *writer;
    struct trace_filter range;
    int64_t end_ns; // of the range or of the trace, whichever comes first
    struct cut_counts counts;

    uint32_t *new_ids[TRACE_FIRST_EVENT_TABLE]; // by old id; 0 until it is needed
    uint32_t last_new_ids[TRACE_FIRST_EVENT_TABLE];
    ARRAY(struct definition_id) unwritten; // that have a new id, and no row yet
    ARRAY(uint32_t) callers;
};

// The nearest time of the new trace.
static inline int64_t cut_time(const struct cutter *cutter, int64_t time_ns) {
    return max_i64(min_i64(time_ns, cutter->end_ns), cutter->range.from_ns) - cutter->range.from_ns;
}

// The thread of an event from before the range, or 0: in a flight recording, the id of one that
// is long gone may have gone to another. It is still the old id.
static inline uint32_t cut_thread_at(const struct cutter *cutter, uint32_t id, int64_t time_ns) {
    int64_t start_ns = trace_thread(cutter->trace, id)->start_ns;
    return cutter->trace->has_reused_ids && start_ns - NS_PER_S > time_ns ? 0 : id;
}

// Keeps the facts, and the processes and threads that lived in the range.
void cut_definitions_start(struct cutter *cutter);
// The id in the new trace. On first use its row is written, with all that it refers to.
uint32_t cut_id(struct cutter *cutter, enum trace_table table, uint32_t id);
void cut_definitions_free(struct cutter *cutter);

void cut_zones(struct cutter *cutter);
void cut_rows(struct cutter *cutter);
void cut_heap(struct cutter *cutter);
