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
// A kind from 64 on has the lowest bit of the mark flipped.
// Programs carry the code that writes these, so the meaning of a word never changes.
#pragma once

#include "wire/kinds.h"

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

enum wire_step { WIRE_STEP_BETWEEN, WIRE_STEP_FIRST, WIRE_STEP_LAST };
enum wire_fiber_step { WIRE_FIBER_ENTER, WIRE_FIBER_SWITCH, WIRE_FIBER_LEAVE, WIRE_FIBER_END };

// Why a thread has sampled itself: at the recorder's signal, or at a tick of its own timer that
// found it in user mode or in the kernel.
enum wire_script_sample { WIRE_SAMPLE_PACED, WIRE_SAMPLE_AT_TICK, WIRE_SAMPLE_AFTER_KERNEL };
// Above that is how many of the recorder's signals it has let pass.
enum { WIRE_SAMPLE_CAUSE_BITS = 2 };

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
    return (WIRE_HEAD_MARK ^ kind >> 6) << 15 | fields << 9 | (kind & 63) << 3 | 7;
}

static inline bool wire_is_head(uint64_t word) {
    return (word & (0x7e << 15 | 7)) == ((WIRE_HEAD_MARK & 0x7e) << 15 | 7);
}

static inline enum wire_kind wire_head_kind(uint64_t head) {
    return (enum wire_kind)((head >> 3 & 63) | ((head >> 15 ^ WIRE_HEAD_MARK) & 1) << 6);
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
enum { WIRE_STACK_LINES = 2, WIRE_MAX_FRAMES = 1024, WIRE_MAX_SCRIPT_FRAMES = 1024 };

union wire_stack_label {
    struct {
        uint64_t entry : 16, is_spelled_out : 1, line : 1, kept : 16;
    };
    uint64_t word;
};

// A frame is an instruction of a module, or else a plain address. A module is described as a site:
// its path, its build id, and for lack of that its inode and time.
//
// A script's function is described likewise, with its language as the site's colour, and the offset
// is a line. The site's `function` is the text of the function's first line, if no file has that.
enum { WIRE_OFFSET_BITS = 40 };
enum wire_language { WIRE_NATIVE, WIRE_PYTHON, WIRE_LUA };
#define WIRE_FRAME_HAS_MODULE (UINT64_C(1) << 60)
#define WIRE_FRAMES_LEFT_OUT UINT64_C(0) // stands for all outside the innermost WIRE_MAX_FRAMES

static inline uint64_t wire_frame(uint32_t module, uint64_t offset) {
    return WIRE_FRAME_HAS_MODULE | (uint64_t)module << WIRE_OFFSET_BITS | offset;
}

union wire_timer_sample {
    struct {
        uint64_t periods : 24;
        uint64_t kernel_us : 32; // since the last one, if the timer counts only user mode
    };
    uint64_t word;
};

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
