// Probes: places in a module whose instructions make way for a jump to a hook.
//
// Glossary
//   mark   a USDT probe: an instruction that does nothing, and a note on where its values are
//   area   memory near a module, with the code and the texts of its probes. It stays for good.
//
// A process that weft has started asks about each module before any of its code runs. It pauses for
// each step, while the recorder reads and writes its memory. Both sides always come from one build.
#pragma once

#include "wire/hook.h"
#include "wire/patches.h"

enum wire_probing_step {
    WIRE_PROBES_PLAN,  // the recorder fills in `count`, `bytes` and `place`
    WIRE_PROBES_WRITE, // the process has mapped that, and has `count` hooks from `first_hook` on
    // The same for the signatures of what the module exports. They are `count` pointers, in order,
    // to a name, a space and a signature; and the process chooses their `place`.
    WIRE_SIGNATURES_PLAN,
    WIRE_SIGNATURES_WRITE,
};

struct wire_probing {
    uint64_t module; // an address in it
    uint32_t step, is_done;
    uint64_t count, bytes, place, first_hook;
    struct wire_entrances entrances;
    uint64_t has_uprobes; // which a forked child has to ask for again
};

struct wire_probe {
    struct wire_jump jump; // which several probes may share
    uint64_t semaphore;    // of a mark, or 0. It is raised for as long as the jump is there.
};

// How an area starts.
struct wire_probe_area {
    uint64_t next;     // another area, or 0
    uint64_t identity; // of all that it holds
    uint64_t first_hook, count;
    struct wire_probe probes[];
};

enum { WIRE_MOST_OPERANDS = 12, WIRE_NO_REGISTER = 0xff };

// Where a value is: base + (index << scale) + offset, or else at that address.
struct wire_operand {
    int64_t offset;
    uint8_t base, index; // as DWARF numbers them, or WIRE_NO_REGISTER
    uint8_t scale;
    uint8_t skipped_bits; // at the bottom of a register
    uint8_t bytes;
    bool is_signed, is_in_memory;
};

static inline uint64_t wire_operand_sum(const struct wire_operand *operand,
                                        const uint64_t *registers) {
    return (uint64_t)operand->offset +
           (operand->base == WIRE_NO_REGISTER ? 0 : registers[operand->base]) +
           (operand->index == WIRE_NO_REGISTER ? 0 : registers[operand->index] << operand->scale);
}

static inline uint64_t wire_operand_value(const struct wire_operand *operand, uint64_t word) {
    unsigned unused = (64 - 8U * operand->bytes) % 64;
    uint64_t top = word >> operand->skipped_bits << unused;
    return operand->is_signed ? (uint64_t)((int64_t)top >> unused) : top >> unused;
}

// The Nth argument of a mark is the Nth word.
#define PLACES_OF_MARK ((struct value_places){.integer_count = WIRE_MOST_OPERANDS})

// A start ends an open span of its name that began in the same frame or further in, as that one was
// left by an error. One that nests spares those of its own frame.
enum wire_mark_step { WIRE_MARK_ALONE, WIRE_MARK_START, WIRE_MARK_NESTING_START, WIRE_MARK_DONE };

static inline uint64_t wire_mark_pairing(uint64_t step, uint32_t span_site) {
    return (uint64_t)span_site << 2 | step;
}

// What the `key` of a mark's hook points to.
struct wire_mark {
    struct hook *span;      // which gives the name, unless it stands alone
    uint64_t step;          // enum wire_mark_step
    const char *frame_name; // or NULL
    struct wire_operand operands[WIRE_MOST_OPERANDS];
};

// As a call's frame. It lies below that of the function around it, even if that uses no stack.
static inline uint64_t wire_mark_frame(uint64_t stack_pointer) {
    return stack_pointer / sizeof(uint64_t) - 2;
}
