// Frames: the time from one mark to the next of the same name in the same process.
#pragma once

#include "analysis/distribution.h"
#include "analysis/waits/wait_index.h"
#include "base/array.h"

struct frame {
    const char *name;
    uint32_t process;
    uint32_t thread; // of the mark that ended it
    uint64_t number; // from 1, in its series
    int64_t start_ns, dur_ns;
};

struct frame_mark {
    int64_t time_ns;
    uint32_t thread;
    uint32_t step; // enum trace_step
};

// N marks, in order of time, make N - 1 frames.
struct frame_series {
    const char *name;
    uint32_t process;
    ARRAY(struct frame_mark) marks;
    ARRAY(struct frame_mark) ends; // of each frame, if they have pauses between them
};

struct frames {
    ARRAY(struct frame_series) series; // in order of their first marks
};

// Always those of the whole trace, so that no filter changes a frame's number.
struct frames *frames_load(struct trace *trace);
void frames_free(struct frames *frames);

// Indexes, from 0, of the frames from `first` up to but not including `end`.
struct frame_span {
    size_t first, end;
};

// Looks only at the filter's times.
struct frame_span frames_starting_in(const struct frame_series *series,
                                     const struct trace_filter *filter);
struct frame frame_at(const struct frame_series *series, size_t index);

struct frame_stat {
    const struct frame_series *series;
    struct frame_span span;
    struct duration_stats durations;
    struct off_cpu off_cpu; // of each frame's own thread
};

// Leaves `off_cpu` at 0.
struct frame_stat frames_measure(const struct frame_series *series, struct frame_span span);
// The first frame that has the median duration. There must be frames.
struct frame frames_median(const struct frame_stat *stat);

struct frame_stats {
    ARRAY(struct frame_stat) series; // those with frames, the most frames first
    uint64_t count;
};

// Of the frames that start in the filter's range, in the processes of the filter's threads.
struct frame_stats frame_stats_compute(struct trace *trace, const struct frames *frames,
                                       const struct trace_filter *filter);
void frame_stats_free(struct frame_stats *stats);

// The `*count` slowest, slowest first; `*count` is lowered if there are fewer. Release with free().
struct frame *frames_slowest(const struct frame_stat *stat, size_t *count);
