// The 64-bit words that a thread appends to its chunk. docs/protocol.md explains the whole.
//
//   bits   63..22        21..2                             1..0
//   blank  generation (63..32), its own index (31..2)      00    not written yet
//   seal   generation (63..32), all ones (31..2)           00    nothing follows in this chunk
//   begin  ticks         site                              01
//   end    ticks         site of the scope, or 0           10
//   head   ticks         mark:7 fields:6 kind:6 1          11    starts a longer record
//   field  61 bits of value                     0          11
//
// Programs carry the code that writes these, so the meaning of a word never changes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum wire_tag { WIRE_TAG_CONTROL, WIRE_TAG_BEGIN, WIRE_TAG_END, WIRE_TAG_RECORD };

enum {
    WIRE_TAG_BITS = 2,
    WIRE_SITE_BITS = 20,
    WIRE_TICKS_SHIFT = WIRE_TAG_BITS + WIRE_SITE_BITS,
    WIRE_BLANK_STEP = 1 << WIRE_TAG_BITS, // from one word's blank to the next one's
    WIRE_MAX_FIELDS = 63,
    WIRE_HEAD_MARK = 0x5b, // makes it unlikely that stray bytes pass for a head
    WIRE_FIELD_BYTES = 7,  // of text
    WIRE_MAX_TEXT_BYTES = 64 << 10,
};

// The kinds of longer records, with their fields. Where a text is listed, one field holds its
// length and serial number, and the rest its last bytes; pieces before the record hold the others.
// A stack is a label and frames, likewise in pieces if there are many.
enum wire_kind {
    WIRE_PIECE = 1,     // text
    WIRE_GAP,           // the slot's `gap`, then the ticks of its first ends
    WIRE_STALL,         // ticks waited
    WIRE_BEGIN_NAMED,   // site, text
    WIRE_ZONE_TEXT,     // text
    WIRE_ZONE_VALUE,    // low half, high half
    WIRE_ZONE_COLOR,    // colour
    WIRE_FRAME,         // site
    WIRE_FRAME_NAMED,   // site, text
    WIRE_COUNTER,       // site, low half, high half of a double
    WIRE_COUNTER_NAMED, // site, low half, high half, text
    WIRE_MESSAGE,       // text
    WIRE_THREAD_NAME,   // text
    WIRE_SYSTEM_NAME,   // tid or 0 for the writer, text
    WIRE_COMMAND,       // text: the arguments, each ended by a NUL
    WIRE_LAUNCH,        // pid, enum wire_launch_flag, text: the program to be executed
    WIRE_LAUNCH_FAILED, // pid
    WIRE_CHILD_ENDED,   // pid or 0 if unknown, status as from wait()
    WIRE_NOTE,          // text: a line for the user
    WIRE_STACK_PIECE,   // stack
    WIRE_ZONE_STACK,    // stack
    WIRE_MESSAGE_STACK, // stack: that of the next message
    WIRE_MALLOC,        // address, size, stack
    WIRE_FREE,          // address
    WIRE_REALLOC_BEGIN, // address, which others may be given from now on
    WIRE_REALLOC,    // old, new, size, stack. With new 0 it failed, or with size 0 too only freed.
    WIRE_MAP,        // address, size, stack
    WIRE_UNMAP,      // address, size
    WIRE_REMAP,      // the same as a map, if the thread's last unmap was of a known mapping
    WIRE_POOL_ALLOC, // site, size, low half, high half of the address, stack
    WIRE_POOL_FREE,  // site, low half, high half
    WIRE_CALL,       // union wire_call, and perhaps short packed arguments: see wire_packed_field()
    WIRE_CALL_WITH,  // union wire_call, text: the packed arguments
    WIRE_RETURN,     // as WIRE_CALL. With site 0, all calls down from that frame were left.
    WIRE_RETURN_WITH,       // union wire_call, text: the packed result
    WIRE_CALL_STACK,        // stack: that of the next call
    WIRE_GPU_CLOCK,         // union wire_gpu_clock, what it reads now
    WIRE_GPU_ZONE,          // union wire_gpu_zone, start and duration by the context's clock
    WIRE_LOCK_WAIT,         // site, code at which the lock was taken, lock, its owner's tid, stack
    WIRE_LOCK_WAIT_END,     // 1 if it got the lock
    WIRE_LOCK_RELEASE,      // code at which the lock was taken, lock, stack
    WIRE_BLOCKING_CALL,     // code that is called, stack
    WIRE_BLOCKING_CALL_END, // union wire_timeout, or 0 unless the call ran into one
    WIRE_TIMER_SAMPLE,      // code that was interrupted, periods, stack of its callers
    WIRE_FIBER,          // site, enum wire_fiber_step, the process's dropped ones, id, text: a name
    WIRE_SPAN,           // site, enum wire_step, nanoseconds since it began, id, text
    WIRE_FLOW,           // site, enum wire_step, id
    WIRE_ZONE_NAME,      // text
    WIRE_FRAME_EDGE,     // site, enum wire_step
    WIRE_SNAPSHOT,       // text
    WIRE_LOCK_PLACE,     // frame, lock: the lock of the next wait is a variable of a module
    WIRE_GL_GROUP,       // site, how many groups are around it, 1 for a push or 0 for a pop, text
    WIRE_THREAD_ROUTINE, // code in which the next thread that the writer makes will start
    WIRE_TIMER_END,      // code in which the thread started or 0, nanoseconds that its timer ran
    WIRE_CATCH,          // stack: that of an exception's handler
    WIRE_POOL_RESET,     // site
    WIRE_EXIT,           // the address of what a scan for leaks needs, or 0 after the wait for it
    WIRE_BLIND_SPOT,     // text: which allocations of this process go unseen
    WIRE_KIND_LIMIT,
};

enum wire_step { WIRE_STEP_BETWEEN, WIRE_STEP_FIRST, WIRE_STEP_LAST };
enum wire_fiber_step { WIRE_FIBER_ENTER, WIRE_FIBER_SWITCH, WIRE_FIBER_LEAVE, WIRE_FIBER_END };

// The fields of a kind come in this order. A wide value takes two, for its low and high half.
struct wire_shape {
    bool has_site;
    uint8_t values;
    bool has_wide_value, has_text, has_stack;
    bool has_code; // the first value is an address or 0, and travels as a frame
};

static inline struct wire_shape wire_shape(enum wire_kind kind) {
    static const struct wire_shape shapes[WIRE_KIND_LIMIT] = {
        [WIRE_PIECE] = {.has_text = true},
        [WIRE_GAP] = {.values = 1},
        [WIRE_STALL] = {.values = 1},
        [WIRE_BEGIN_NAMED] = {.has_site = true, .has_text = true},
        [WIRE_ZONE_TEXT] = {.has_text = true},
        [WIRE_ZONE_VALUE] = {.has_wide_value = true},
        [WIRE_ZONE_COLOR] = {.values = 1},
        [WIRE_FRAME] = {.has_site = true},
        [WIRE_FRAME_NAMED] = {.has_site = true, .has_text = true},
        [WIRE_COUNTER] = {.has_site = true, .has_wide_value = true},
        [WIRE_COUNTER_NAMED] = {.has_site = true, .has_wide_value = true, .has_text = true},
        [WIRE_MESSAGE] = {.has_text = true},
        [WIRE_SNAPSHOT] = {.has_text = true},
        [WIRE_THREAD_NAME] = {.has_text = true},
        [WIRE_SYSTEM_NAME] = {.values = 1, .has_text = true},
        [WIRE_COMMAND] = {.has_text = true},
        [WIRE_LAUNCH] = {.values = 2, .has_text = true},
        [WIRE_LAUNCH_FAILED] = {.values = 1},
        [WIRE_CHILD_ENDED] = {.values = 2},
        [WIRE_NOTE] = {.has_text = true},
        [WIRE_STACK_PIECE] = {.has_stack = true},
        [WIRE_ZONE_STACK] = {.has_stack = true},
        [WIRE_MESSAGE_STACK] = {.has_stack = true},
        [WIRE_MALLOC] = {.values = 2, .has_stack = true},
        [WIRE_FREE] = {.values = 1},
        [WIRE_REALLOC_BEGIN] = {.values = 1},
        [WIRE_REALLOC] = {.values = 3, .has_stack = true},
        [WIRE_MAP] = {.values = 2, .has_stack = true},
        [WIRE_UNMAP] = {.values = 2},
        [WIRE_REMAP] = {.values = 2, .has_stack = true},
        [WIRE_POOL_ALLOC] = {.has_site = true,
                             .values = 1,
                             .has_wide_value = true,
                             .has_stack = true},
        [WIRE_POOL_FREE] = {.has_site = true, .has_wide_value = true},
        [WIRE_POOL_RESET] = {.has_site = true},
        [WIRE_EXIT] = {.values = 1},
        [WIRE_BLIND_SPOT] = {.has_text = true},
        [WIRE_CALL] = {.values = 1},
        [WIRE_CALL_WITH] = {.values = 1, .has_text = true},
        [WIRE_RETURN] = {.values = 1},
        [WIRE_RETURN_WITH] = {.values = 1, .has_text = true},
        [WIRE_CATCH] = {.has_stack = true},
        [WIRE_CALL_STACK] = {.has_stack = true},
        [WIRE_GPU_CLOCK] = {.values = 2},
        [WIRE_GPU_ZONE] = {.values = 3},
        [WIRE_GL_GROUP] = {.has_site = true, .values = 2, .has_text = true},
        [WIRE_LOCK_WAIT] = {.has_site = true, .values = 3, .has_stack = true, .has_code = true},
        [WIRE_LOCK_PLACE] = {.values = 2},
        [WIRE_LOCK_WAIT_END] = {.values = 1},
        [WIRE_LOCK_RELEASE] = {.values = 2, .has_stack = true, .has_code = true},
        [WIRE_BLOCKING_CALL] = {.values = 1, .has_stack = true, .has_code = true},
        [WIRE_BLOCKING_CALL_END] = {.values = 1},
        [WIRE_TIMER_SAMPLE] = {.values = 2, .has_stack = true, .has_code = true},
        [WIRE_THREAD_ROUTINE] = {.values = 1, .has_code = true},
        [WIRE_TIMER_END] = {.values = 2, .has_code = true},
        [WIRE_FIBER] = {.has_site = true, .values = 2, .has_wide_value = true, .has_text = true},
        [WIRE_SPAN] = {.has_site = true, .values = 2, .has_wide_value = true, .has_text = true},
        [WIRE_FLOW] = {.has_site = true, .values = 1, .has_wide_value = true},
        [WIRE_ZONE_NAME] = {.has_text = true},
        [WIRE_FRAME_EDGE] = {.has_site = true, .values = 1},
    };
    return shapes[kind];
}

enum wire_launch_flag {
    WIRE_LAUNCH_NO_INVITATION = 1, // in the new program's environment
    WIRE_LAUNCH_NO_PRELOAD = 2,
    WIRE_LAUNCH_DONE = 4, // the parent reports it, after the exec
    WIRE_LAUNCH_OTHER_MACHINE = 8,
    WIRE_LAUNCH_CONFINED = 16,   // by another user's rights, or by a sandbox
    WIRE_LAUNCH_OTHER_ROOT = 32, // where weft's libraries are not
};

static inline enum wire_tag wire_tag(uint64_t word) {
    return (enum wire_tag)(word & 3);
}

// `index` counts words from the start of the shared memory.
static inline uint64_t wire_blank(uint32_t generation, uint32_t index) {
    return (uint64_t)generation << 32 | index << WIRE_TAG_BITS;
}

static inline uint32_t wire_blank_index(uint64_t blank) {
    return (uint32_t)blank >> WIRE_TAG_BITS;
}

static inline uint64_t wire_seal(uint32_t generation) {
    return wire_blank(generation, UINT32_MAX >> WIRE_TAG_BITS);
}

// Begins, ends and heads are a timeless part and the low bits of the clock.
static inline uint64_t wire_stamp(uint32_t timeless, uint64_t ticks) {
    return ticks << WIRE_TICKS_SHIFT | timeless;
}

static inline uint32_t wire_timeless(uint64_t word) {
    return (uint32_t)word % (1 << WIRE_TICKS_SHIFT);
}

static inline uint32_t wire_zone(enum wire_tag tag, uint32_t site) {
    return site << WIRE_TAG_BITS | tag;
}

static inline uint32_t wire_site(uint64_t word) {
    return (uint32_t)word >> WIRE_TAG_BITS & ((1 << WIRE_SITE_BITS) - 1);
}

static inline uint32_t wire_head(enum wire_kind kind, uint32_t fields) {
    return WIRE_HEAD_MARK << 15 | fields << 9 | kind << 3 | 7;
}

static inline bool wire_is_head(uint64_t word) {
    return (word & (0x7f << 15 | 7)) == (WIRE_HEAD_MARK << 15 | 7);
}

static inline enum wire_kind wire_head_kind(uint64_t head) {
    return (enum wire_kind)(head >> 3 & 63);
}

static inline uint32_t wire_head_fields(uint64_t head) {
    return head >> 9 & WIRE_MAX_FIELDS;
}

static inline uint64_t wire_field(uint64_t value) {
    return value << 3 | WIRE_TAG_RECORD;
}

static inline bool wire_is_field(uint64_t word) {
    return (word & 7) == WIRE_TAG_RECORD;
}

static inline uint64_t wire_field_value(uint64_t field) {
    return field >> 3;
}

// The field that leads a text. `length` is that of the text up to the end of this record. The
// serial number keeps apart the pieces of a signal handler's text and of the one it interrupted.
static inline uint64_t wire_text_label(uint32_t serial, uint32_t length) {
    return (uint64_t)(serial & 0xffffff) << 32 | length;
}

// A stack that is spelled out keeps the outermost `kept` frames of the last such one on its line,
// and adds its own, outermost first. It is then remembered under its `entry`, unless that is 0, and
// a later label may stand for it alone. A signal handler that interrupts all this uses line 1.
enum { WIRE_STACK_LINES = 2, WIRE_MAX_FRAMES = 1024 };

union wire_stack_label {
    struct {
        uint64_t entry : 16, is_spelled_out : 1, line : 1, kept : 16;
    };
    uint64_t word;
};

// A frame is an instruction of a module, or else a plain address. A module is described as a site:
// its path, its build id, and for lack of that its inode and time.
enum { WIRE_OFFSET_BITS = 40 };
#define WIRE_FRAME_HAS_MODULE (UINT64_C(1) << 60)
#define WIRE_FRAMES_LEFT_OUT UINT64_C(0) // stands for all outside the innermost WIRE_MAX_FRAMES

static inline uint64_t wire_frame(uint32_t module, uint64_t offset) {
    return WIRE_FRAME_HAS_MODULE | (uint64_t)module << WIRE_OFFSET_BITS | offset;
}

union wire_timeout {
    struct {
        uint64_t ns : 60;
        uint64_t is_since_deadline : 1; // and not the timeout's length
    };
    uint64_t word;
};

// What a thread dropped of its nesting: first `ends` ends of earlier zones, then `begins` begins.
// The serial number grows once the gap is in the stream, so a repeated record is recognised.
union wire_gap {
    struct {
        uint64_t begins : 22, ends : 22, serial : 16;
        uint64_t changed_fiber : 1; // so it is unknown whose zones those were
    };
    uint64_t word;
};
