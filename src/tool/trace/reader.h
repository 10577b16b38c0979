// Reads a trace file. Definitions are loaded on opening; events are streamed block by block.
//
// Damage never fails a read: the block is skipped and a warning is added, so look at the warnings
// after reading. What the accessors return lives until trace_close(). One thread at a time.
#pragma once

#include "base/error.h"
#include "trace/rows.h"

#include <stddef.h>

struct trace;

// NULL if the file is unreadable, no trace, or of a newer format.
struct trace *trace_open(const char *path, struct error *error);
// One more for another thread, which shares the file and the definitions. Those must not be added
// to any more. Either may be closed first.
struct trace *trace_share(struct trace *trace);
void trace_close(struct trace *trace);

// While `is_given_up` says so no block is read, so that whatever is being computed soon ends, with
// a partial result. NULL restores reading.
void trace_interrupt_when(struct trace *trace, bool (*is_given_up)(void *context), void *context);
bool trace_is_interrupted(const struct trace *trace);

// How to make something of the whole trace that many questions need.
struct trace_derivation {
    void *(*create)(struct trace *trace);
    void (*destroy)(void *made);
};

// Made at the first call, and freed with the trace. What was made during an interruption lasts only
// until the next call after it.
void *trace_derived(struct trace *trace, const struct trace_derivation *derivation);
// A measure of the work done: the events in all the blocks that have been read, each time anew.
uint64_t trace_events_loaded(const struct trace *trace);

int64_t trace_end_ns(const struct trace *trace);
uint64_t trace_file_size(const struct trace *trace);
// Of the blocks of events that lie wholly within that time. Reads none of them.
uint64_t trace_bytes_within(const struct trace *trace, int64_t from_ns, int64_t to_ns);
// False if the file was cut, or its recorder was killed or is still running.
bool trace_is_finished(const struct trace *trace);
// The warning of that index, from 0, or NULL past the last.
const char *trace_warning(const struct trace *trace, size_t index);
// The value of the key's row of that index, from 0, or NULL past the last.
const char *trace_info(const struct trace *trace, const char *key, size_t index);
bool trace_is_of_windows(const struct trace *trace);
// The row of that index among those of all keys, or NULL past the last.
const struct trace_info *trace_info_row(const struct trace *trace, size_t index);

// The highest id of a table of definitions. No row read from the trace refers to a higher one.
uint32_t trace_last_id(const struct trace *trace, enum trace_table table);
// Never NULL: id 0, and one whose row was lost, give a blank row whose `id` is 0.
const void *trace_definition(const struct trace *trace, enum trace_table table, uint32_t id);
const struct trace_process *trace_process(const struct trace *trace, uint32_t id);
const struct trace_thread *trace_thread(const struct trace *trace, uint32_t id);
const struct trace_site *trace_site(const struct trace *trace, uint32_t id);
// An id that all sites of one name share. It is 0 for those without a name.
uint32_t trace_first_site_named_like(const struct trace *trace, uint32_t id);
const struct trace_module *trace_module(const struct trace *trace, uint32_t id);
const struct trace_location *trace_location(const struct trace *trace, uint32_t id);
const struct trace_stack *trace_stack(const struct trace *trace, uint32_t id);
const struct trace_pool *trace_pool(const struct trace *trace, uint32_t id);
// The thread that ran a track's zones: the track itself, unless it has GL debug groups.
static inline uint32_t trace_thread_behind(const struct trace *trace, uint32_t track) {
    uint32_t thread = trace_thread(trace, track)->groups_of;
    return thread ? thread : track;
}
// The location's frames, innermost first: at least one, named "module+0xoffset" for want of better.
// Equal strings of definitions are the same pointer.
const struct trace_symbol *trace_symbols(const struct trace *trace, uint32_t location,
                                         size_t *count);

// Selects events by time and thread. Blocks outside the selection are not read.
struct trace_filter {
    int64_t from_ns, to_ns; // from_ns <= time < to_ns; a zone's time is its start
    uint32_t thread;        // if not 0, only this thread
    const bool *threads;    // if not NULL, only those ids that are true; borrowed
};
#define TRACE_EVERYTHING ((struct trace_filter){.from_ns = INT64_MIN, .to_ns = INT64_MAX})

static inline bool trace_filter_has_thread(const struct trace_filter *filter, uint32_t thread) {
    return (!filter->thread || filter->thread == thread) &&
           (!filter->threads || filter->threads[thread]);
}

// Streams a table of events. A thread's rows come in order of time; threads interleave freely.
struct trace_rows;
struct trace_rows *trace_rows_open(struct trace *trace, enum trace_table table,
                                   const struct trace_filter *filter);
// The table's struct from rows.h, valid until the next call, or NULL at the end.
const void *trace_rows_next(struct trace_rows *rows);
void trace_rows_close(struct trace_rows *rows);

// The rows of a table of events in the whole trace, without reading them.
uint64_t trace_row_count(const struct trace *trace, enum trace_table table);
