// Pairs a thread's library calls with their returns.
#pragma once

#include "record/drain/records.h"

void call_records_take(struct stream *stream, const struct record *record);
bool call_records_are_open(const struct stream *stream);
// Writes the calls that are still open as ones that did not return.
void call_records_close(struct stream *stream, int64_t end_ns);
