// Turns the kernel's records into rows of the trace and calls of `tasks`. One thread at a time.
#pragma once

#include "record/linux/perf/counters.h"
#include "record/sampling/sampler.h"
#include "record/tasks/tasks.h"

struct translator;

struct translator *translator_create(const struct sampler_options *options,
                                     const struct events *events, struct counters *counters);
// Both write the waits that still go on. The second also frees it.
void translator_write_open(const struct translator *translator, struct trace_writer *writer);
void translator_finish(struct translator *translator);

// A thread that was there before the first record.
void translator_found_thread(struct translator *translator, struct task_id task, int64_t time_ns);
void translator_inspect_blocked(struct translator *translator, struct site_source sites);
// In order of time.
void translator_take(struct translator *translator, struct ring *ring,
                     const struct perf_event_header *record);
// Of a thread whose exit has been reported.
void translator_take_late_sample(struct translator *translator, const struct ring *ring,
                                 const struct perf_event_header *record);
// Every record up to that time has been taken.
void translator_reached(struct translator *translator, uint64_t time);
// The ring has been too full for more records, and may be so until that time.
void translator_overrun(struct translator *translator, const struct ring *ring, uint64_t time);
void translator_lost(struct translator *translator, const struct ring *ring, uint64_t count,
                     uint64_t time);
// Those that are alive.
size_t translator_thread_count(const struct translator *translator);
