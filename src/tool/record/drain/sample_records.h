// The samples that a thread takes of itself, and what it tells of the threads that it makes.
#pragma once

#include "trace/rows.h"

struct record;
struct stream;

struct timer_samples {
    struct trace_sample last;
    int64_t total_ns;
};

void sample_records_take(struct stream *stream, const struct record *record);
