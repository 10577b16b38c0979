// Pairs a thread's library calls with their returns.
#pragma once

#include "record/drain/records.h"

void call_records_take(struct stream *stream, const struct record *record);
bool call_records_are_open(const struct stream *stream);
// Both write the calls that are still open as ones that did not return. The first leaves them open.
void call_records_write_open(const struct stream *stream, struct trace_writer *writer,
                             int64_t end_ns);
void call_records_close(struct stream *stream, int64_t end_ns);
