// Appends blocks to a trace file. Safe to call from any thread, except open and close.
//
// Rows are buffered by table. Pending definitions are written before any block of events, so a
// file that is cut anywhere names all that it holds. After a failed write the writer discards
// what it is given, and trace_writer_failed() says why.
#pragma once

#include "base/error.h"
#include "trace/alike_rows.h"
#include "trace/rows.h"

#include <stdio.h>

struct trace_writer;

// Takes over `file`, which must be empty. `path` is for messages. Without a file, the blocks stay
// in memory: see held_block.h.
struct trace_writer *trace_writer_open(FILE *file, const char *path);
// From now on a thread of its own writes the file, and the callers do not wait for the disk.
void trace_writer_write_behind(struct trace_writer *writer);
// `row` is the table's struct from rows.h. It is copied, with its strings; NULL counts as "".
void trace_writer_add(struct trace_writer *writer, enum trace_table table, const void *row);
// The same for one or more events of one thread, in the order of their times, which must vary.
void trace_writer_add_alike(struct trace_writer *writer, enum trace_table table,
                            const struct alike_rows *events);
// Adds a line that the summary shows to the user.
void trace_writer_note(struct trace_writer *writer, const char *format, ...) PRINTF_LIKE(2, 3);
// An id for a process, thread or site: one that is free again, or else the one after `*last`.
uint32_t trace_writer_new_id(struct trace_writer *writer, enum trace_table table, uint32_t *last);
// No later event will have that id. A flight recorder frees it once the earlier ones are gone.
void trace_writer_retire_id(struct trace_writer *writer, enum trace_table table, uint32_t id);
// Writes all buffered rows, or has that thread do it.
void trace_writer_flush(struct trace_writer *writer);
bool trace_writer_failed(struct trace_writer *writer, struct error *error);
uint64_t trace_writer_size(struct trace_writer *writer);
// How many rows the table has been given.
uint64_t trace_writer_row_count(struct trace_writer *writer, enum trace_table table);
// Whether it has been given a loss of that kind.
bool trace_writer_has_lost(struct trace_writer *writer, const char *kind);
// Marks the trace as whole and frees the writer. False if any write failed.
bool trace_writer_close(struct trace_writer *writer, int64_t end_ns, struct error *error);
