// What the formats that have a time axis share: their ids, and the rows of every table as events.
#pragma once

#include "base/bytes.h"
#include "base/value.h"
#include "trace/block.h"
#include "trace/reader.h"

#include <stdio.h>

enum moment_kind { MOMENT_INSTANT, MOMENT_SPAN, MOMENT_COUNTER, MOMENT_SAMPLE, MOMENT_FLOW };

struct detail {
    const char *key;
    struct value value;
};

struct moment {
    enum moment_kind kind;
    enum trace_table table;
    const char *category, *name;
    uint32_t thread;
    int64_t time_ns, dur_ns;
    double value;         // of a counter
    uint32_t stack;       // of a sample
    uint32_t lane;        // of a span that may overlap others of its process and name, from 1
    uint64_t flow;        // its number, from 1
    enum trace_step step; // of a flow
    struct detail details[BLOCK_MAX_COLUMNS];
    size_t detail_count;
};

struct timeline {
    struct trace *trace;
    FILE *file;
    struct bytes out; // what is not yet in the file
    // By id. Other tools tell tasks apart by these alone, so one that was used before is replaced.
    uint32_t *pids, *tids;
};

struct timeline timeline_start(struct trace *trace, FILE *file);
// Writes `out` if it has grown large. Call it between events.
void timeline_drain(struct timeline *timeline);
void timeline_finish(struct timeline *timeline);

static inline uint32_t timeline_pid(const struct timeline *timeline, uint32_t thread) {
    return timeline->pids[trace_thread(timeline->trace, thread)->process];
}

// Visits the rows of the tables that are declared IN_EXPORTS, the flows and the memory. A table
// that has no case of its own gives spans if it has durations and else instants, with its fields as
// details.
void timeline_walk(struct timeline *timeline, void (*visit)(void *context, const struct moment *),
                   void *context);

struct trace_zone;
enum { ZONE_DETAILS = 4 };
size_t zone_details(const struct trace *trace, const struct trace_zone *zone,
                    struct detail details[ZONE_DETAILS]);

void chrome_write(struct trace *trace, FILE *file);
void perfetto_write(struct trace *trace, FILE *file);
bool firefox_write(struct trace *trace, FILE *file, struct error *error);
