// The layout of the kernel's records, given what events.c asks for. See perf_event_open(2).
#pragma once

#include "record/stack_copy.h"

#include <linux/perf_event.h>

#define RECORD_ORIGIN_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define RECORD_SAMPLE_FIELDS                                                                       \
    (RECORD_ORIGIN_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

// Who was running, and when. It starts a sample, and ends every other record.
struct record_origin {
    uint32_t pid, tid;
    uint64_t time;
};

// PERF_RECORD_FORK and PERF_RECORD_EXIT
struct task_record {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

struct lost_record {
    struct perf_event_header header;
    uint64_t event_id, count;
};

static inline size_t record_origin_offset(const struct perf_event_header *header) {
    return header->type == PERF_RECORD_SAMPLE ? sizeof *header
                                              : header->size - sizeof(struct record_origin);
}

static inline size_t record_time_offset(const struct perf_event_header *header) {
    return record_origin_offset(header) + offsetof(struct record_origin, time);
}

static inline const struct record_origin *record_origin(const struct perf_event_header *header) {
    return (const void *)((const char *)header + record_origin_offset(header));
}

// Both point into the record. The mapping's age is left to the caller.
struct stack_copy record_parse_sample(const struct perf_event_header *header);
struct code_mapping record_parse_mapping(const struct perf_event_header *header);
