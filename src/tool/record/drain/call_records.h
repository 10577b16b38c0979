// Pairs a thread's library calls with their returns.
#pragma once

#include "record/drain/records.h"

enum {
    MOST_OPEN_CALLS = 1 << 16,
    MOST_UNPADDED_BYTES = WIRE_MAX_FIELDS * WIRE_FIELD_BYTES + sizeof(uint64_t),
};

struct open_call {
    union wire_call about;
    uint32_t site, stack;
    int64_t start_ns, inner_ns;
    size_t arguments; // where they start in `texts`
};

struct thread_calls {
    ARRAY(struct open_call) open;
    struct bytes texts;
    uint32_t next_stack;
};

// The highest frame that a new call proves to be free of other calls.
static inline uint64_t call_frame_in_use(union wire_call about) {
    return (uint64_t)about.frame - about.is_tail_call;
}

// A call that was left by an exception or a longjmp shows by its frame, which is in use again.
static inline bool open_call_is_left_by(const struct open_call *call, uint64_t frame) {
    enum { SAME_STACK_WORDS = 1 << 17 }; // a frame further down is taken to be on another stack
    return frame - call->about.frame < SAME_STACK_WORDS;
}

void call_records_take(struct stream *stream, const struct record *record);
bool call_records_are_open(const struct stream *stream);
// Both write the calls that are still open as ones that did not return. The first leaves them open.
void call_records_write_open(const struct stream *stream, struct trace_writer *writer,
                             int64_t end_ns);
void call_records_close(struct stream *stream, int64_t end_ns);
