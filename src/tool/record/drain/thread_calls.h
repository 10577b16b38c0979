// Pairs one thread's calls with their returns, and the marks that start a span with those that end
// it.
#pragma once

#include "base/bytes.h"
#include "trace/writer.h"
#include "wire/calls.h"
#include "wire/probes.h"

enum { MOST_OPEN_CALLS = 1 << 16 };

struct open_call {
    union wire_call about;
    uint32_t site, stack;
    int64_t start_ns, inner_ns;
    size_t arguments; // where they start in `texts`
};

struct open_pair {
    uint32_t site;
    uint64_t frame;
    int64_t start_ns;
    char *text; // owned
};

// Zero-initialised but for the first two it is empty.
struct thread_calls {
    struct trace_writer *writer;
    uint32_t thread;
    ARRAY(struct open_call) open;
    struct bytes texts;
    ARRAY(struct open_pair) pairs;
    uint32_t next_stack;
    int64_t time_ns; // of its last event, before which no later one is put
};

// The highest frame that a new call proves to be free of other calls.
static inline uint64_t call_frame_in_use(union wire_call about) {
    return (uint64_t)about.frame - about.is_tail_call;
}

// A call that was left by an exception or a longjmp shows by its frame, which is in use again.
static inline bool frame_is_left_by(uint64_t open, uint64_t frame) {
    enum { SAME_STACK_WORDS = 1 << 17 }; // a frame further down is taken to be on another stack
    return frame - open < SAME_STACK_WORDS;
}

struct call_event {
    union wire_call about;
    uint32_t site; // the trace's
    int64_t time_ns;
    const char *packed;
};

// These are false if it had to be dropped.
bool thread_calls_begin(struct thread_calls *calls, const struct call_event *event);
// `signature` is the mark's, and `span` the site of its span.
bool thread_calls_mark(struct thread_calls *calls, const struct call_event *event,
                       const char *signature, enum wire_mark_step step, uint32_t span);
void thread_calls_return(struct thread_calls *calls, const struct call_event *event);
// No call in that frame or below it will return.
void thread_calls_abandon(struct thread_calls *calls, uint64_t frame, int64_t time_ns);

static inline bool thread_calls_are_open(const struct thread_calls *calls) {
    return calls->open.count || calls->pairs.count;
}

// Writes what is open as unfinished, and leaves it open.
void thread_calls_write_open(const struct thread_calls *calls, struct trace_writer *writer,
                             int64_t end_ns);
void thread_calls_free(struct thread_calls *calls);
