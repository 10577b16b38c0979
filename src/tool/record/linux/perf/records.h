// The layout of the kernel's records, given what attributes.c asks for. See perf_event_open(2).
#pragma once

#include "record/linux/perf/ring.h"
#include "record/linux/stacks/stack_copy.h"

#include <linux/perf_event.h>

#define RECORD_ORIGIN_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID)
#define RECORD_STACK_FIELDS                                                                        \
    (RECORD_ORIGIN_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

// Who was running, and when. It starts a sample, and ends every other record.
struct record_origin {
    uint32_t pid, tid;
    uint64_t time;
    uint64_t event_id; // of an inherited event, that of the one that was opened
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

struct wakeup {
    uint32_t kernel_tid; // of the woken thread, in the initial pid namespace
    bool by_interrupt;   // and so not by the running thread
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

static inline bool record_is_exec(const struct perf_event_header *record) {
    return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

// A wake-up may be reported by the events of either thread, and does no harm twice.
static inline bool record_is_of_one_thread(const struct ring *ring,
                                           const struct perf_event_header *record) {
    return record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_THROTTLE &&
           record->type != PERF_RECORD_UNTHROTTLE &&
           (record->type != PERF_RECORD_SAMPLE || ring->kind != RING_TASKS);
}

// Points into the record. For a tracepoint's record, and only then, pass `kernel_tid`.
struct stack_copy record_parse_stack(const struct ring *ring,
                                     const struct perf_event_header *header, uint32_t *kernel_tid);
// Of a named event's sample.
uint64_t record_parse_period(const struct ring *ring, const struct perf_event_header *header);
// Of a counter's sample: its one frame. It points into the record.
struct stack_copy record_parse_place(const struct ring *ring,
                                     const struct perf_event_header *header);
struct wakeup record_parse_wakeup(const struct perf_event_header *header, uint32_t woken_offset);
// Points into the record. The mapping's age is left to the caller.
struct code_mapping record_parse_mapping(const struct perf_event_header *header);
