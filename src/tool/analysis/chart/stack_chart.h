// Where each thread was over time, from its samples and its waits: the data of a flame chart.
//
// A sample stands for the thread's running time since the one before it, and for the rest of its
// turn on the CPU if no other follows. A preempted thread stays where it was. A brief turn with no
// sample near it has the callers that the stacks before and after it share.
#pragma once

#include "analysis/chart/function_paths.h"

enum slice_state { SLICE_RUNNING, SLICE_PREEMPTED, SLICE_BLOCKED, SLICE_UNKNOWN };

// It lasts until the next one starts.
struct stack_slice {
    int64_t start_ns;
    uint32_t stack; // 0 if at most some callers are known
    uint32_t path;  // 0 if none is
    uint32_t samples;
    enum slice_state state;
};

// In order of time. Unless there is none, the last only ends the one before it.
struct stack_slices {
    struct stack_slice *items;
    size_t count, capacity;
};

struct stack_chart {
    struct function_paths *paths; // borrowed
    struct stack_slices *threads; // by id
    uint32_t last_thread;
    // If not 0, one of a thread's samples within so long stands for them all, and so with its
    // waits.
    int64_t blur_ns;
};

// The blur that keeps a chart of the whole trace small. It is 0 for most traces.
int64_t stack_chart_usual_blur(const struct trace *trace);
// Is right within the filter's range, but for a few samples at its edges.
struct stack_chart stack_chart_load(struct trace *trace, struct function_paths *paths,
                                    const struct trace_filter *filter, int64_t blur_ns);
void stack_chart_free(struct stack_chart *chart);

// The same in steps, for a caller that reads the rows anyway.
struct chart_rows;
struct chart_rows *chart_rows_create(const struct trace *trace, int64_t blur_ns);
void chart_rows_add_sample(struct chart_rows *rows, const struct trace_sample *sample);
// As trace_rows_open_touching() gives them.
void chart_rows_add_wait(struct chart_rows *rows, const struct trace_wait *wait);
// Frees the rows.
struct stack_chart chart_rows_finish(struct chart_rows *rows, struct function_paths *paths,
                                     const struct trace_filter *filter);

// How much its time counts towards what a stretch shows. One sample places all the time for which
// its thread is then preempted, so on a busy machine that would drown the rest in chance.
static inline double stack_slice_say(const struct stack_slice *slice) {
    return slice->state == SLICE_PREEMPTED ? 1.0 / 16 : 1;
}

// The index of the slice that lasts at that time; 0 before the first, and the last after the end.
size_t stack_slices_find(const struct stack_slices *slices, int64_t time_ns);

// Calls `visit` for each of the thread's boxes, as they end. A box is a longest run of slices that
// have its path in common.
void stack_chart_walk_boxes(const struct stack_chart *chart, uint32_t thread,
                            void (*visit)(void *context, uint32_t path, int64_t start_ns,
                                          int64_t end_ns),
                            void *context);

// Numbers that look random, and are the same each time.
static inline uint64_t stack_chart_scatter(uint64_t value) {
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return value ^ value >> 32;
}
