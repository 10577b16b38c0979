// What the parts of a cut share. A cut is a join of one part.
#pragma once

#include "base/interner.h"
#include "base/numbers.h"
#include "trace/cut.h"
#include "trace/reader_internal.h"

// In the note on zones that were shortened.
#define SHORTENING_WORDS " beyond this range, and "

struct track {
    struct zone_track *zones;
    int64_t time_ns;
    ARRAY(uint32_t) carried; // the sites of the zones that the last part left open, innermost first
    size_t resumed;          // how many of those have turned up in this part
    bool is_resuming;
};

// A row that reached the end of its part. Its ids are new ones, and its texts are in `texts`.
struct held_row {
    enum trace_table table; // 0 once it has been taken up
    union any_row row;
};

struct held_rows {
    ARRAY(struct held_row) rows;
    struct map by_key; // an index, plus 1
};

// What lasts from part to part. Its ids are those of the new trace.
struct trace_join {
    struct trace_writer *writer;
    struct cut_counts counts;
    uint32_t last_new_ids[TRACE_FIRST_EVENT_TABLE];
    bool has_parts, is_going_on;
    bool is_merge; // which has written the facts and the hosts, and sets `host` for each part
    char *labels;  // likewise, for its processes

    struct shared_definitions {
        struct interner contents;
        ARRAY(uint32_t) ids; // by the content's id - 1
    } shared[TRACE_FIRST_EVENT_TABLE];
    struct interner notes, texts;
    ARRAY(struct trace_process) processes;         // by id; only `start_ns` and `parent` count
    ARRAY(int64_t) thread_starts_ns;               // by id, plus 1
    struct map running_processes, running_threads; // ids, by what tells them apart
    uint32_t host;

    ARRAY(struct track) tracks; // by thread
    uint32_t nameless_site;
    struct held_rows held;
    struct map heap_streams; // by process
};

struct cutter {
    struct trace_join *join;
    struct trace *trace;
    struct trace_writer *writer;
    struct trace_filter range;
    int64_t end_ns;   // of the range or of the trace, whichever comes first
    int64_t start_ns; // of the range, in the new trace
    bool is_alone, continues, goes_on, is_last;

    uint32_t *new_ids[TRACE_FIRST_EVENT_TABLE]; // by old id; 0 until it is needed
    ARRAY(struct definition_id) unwritten;      // that have a new id, and no row yet
    ARRAY(uint32_t) callers;
};

// The nearest time of the new trace.
static inline int64_t cut_time(const struct cutter *cutter, int64_t time_ns) {
    return max_i64(min_i64(time_ns, cutter->end_ns), cutter->range.from_ns) -
           cutter->range.from_ns + cutter->start_ns;
}

// Whether it stands for something that began in the previous part.
static inline bool cut_is_carried(const struct cutter *cutter, int64_t time_ns) {
    return cutter->continues && time_ns <= cutter->range.from_ns;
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
// Where that id is kept. 0 is there until it has one.
uint32_t *cut_new_id(struct cutter *cutter, enum trace_table table, uint32_t id);
// Copies the code that the locations which were copied lie in.
void cut_code(struct cutter *cutter);
void cut_definitions_free(struct cutter *cutter);

// Gives the tasks that go on from the previous part their ids, and lists them as unwritten.
void cut_resume_tasks(struct cutter *cutter);
// For the next part.
void cut_note_running_tasks(struct cutter *cutter);
void cut_forget_shared(struct trace_join *join, enum trace_table table);
// Of a process or thread with its new ids: gives it the start that an earlier part has.
void cut_mend_task(struct cutter *cutter, enum trace_table table, union any_row *row);
// The id of an equal row of an earlier part, or 0. `row` has its new ids but for its own.
uint32_t *cut_shared_id(struct cutter *cutter, enum trace_table table, const union any_row *row);

void cut_zones(struct cutter *cutter);
void cut_rows(struct cutter *cutter);
void cut_heap(struct cutter *cutter);
