// A stream's records of calls, returns and marks.
#pragma once

#include "record/drain/records.h"
#include "record/drain/thread_calls.h"

enum { MOST_UNPADDED_BYTES = WIRE_MAX_FIELDS * WIRE_FIELD_BYTES + sizeof(uint64_t) };

void call_records_take(struct stream *stream, const struct record *record);
bool call_records_are_open(const struct stream *stream);
// Writes the calls that are still open as ones that did not return.
void call_records_close(struct stream *stream, int64_t end_ns);
