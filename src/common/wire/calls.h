// What the recorder and the hooks of library calls agree on. Only preloaded code uses it, which is
// always of the recorder's own release.
//
// Glossary
//   signature  "RESULT,ARGUMENT,...": see wire/call_values.h, which also says how values are packed
//   frame      where a call's return address is on the stack
//   landing    the trampoline that one call site returns to, in place of the site itself
#pragma once

#include "landing_size.h"
#include "wire/words.h"

enum {
    WIRE_MAX_CALL_RULES = 128,
    WIRE_GLOB_BYTES = 256,
    WIRE_SIGNATURE_BYTES = 512,
    WIRE_LANDING_BITS = 16,
    WIRE_BARE_MODULES = 256,
    WIRE_LANDING_BYTES = ARCH_LANDING_BYTES,
};

enum wire_call_flag {
    WIRE_CALLS_GL = 1,
    WIRE_CALLS_GPU = 2,
    WIRE_CALLS_WITH_STACKS = 4,
    WIRE_CALLS_PROBES = 8, // the recorder is to be asked about each module: see wire/probes.h
    WIRE_CALLS_VULKAN = 16,
    WIRE_CALLS_GPU_DRAWS = 32,
};

// An empty library matches any.
struct wire_call_rule {
    char name[WIRE_GLOB_BYTES], caller[WIRE_GLOB_BYTES], callee[WIRE_GLOB_BYTES];
    char signature[WIRE_SIGNATURE_BYTES]; // or ""
    uint32_t excludes;
};

struct wire_call_request {
    uint32_t flags; // enum wire_call_flag
    uint32_t rule_count;
    struct wire_call_rule rules[WIRE_MAX_CALL_RULES];
};

enum wire_match { WIRE_UNMATCHED, WIRE_MATCHED, WIRE_MATCHED_UNHOOKABLE };

struct wire_calls {
    struct wire_call_request request;
    uint8_t matched[WIRE_MAX_CALL_RULES]; // enum wire_match
    uint64_t gpu_zones; // how many the programs have closed, whether or not their times came
    // The real return address of each landing, which no copy of a stack holds. Processes share the
    // entries, so each call puts its own back.
    uint64_t landings[1 << WIRE_LANDING_BITS];
    uint32_t bare_modules[WIRE_BARE_MODULES]; // the keys of some that have no debug information
};

// The one value of a call or a return.
union wire_call {
    struct {
        uint64_t site : WIRE_SITE_BITS;
        uint64_t is_tail_call : 1; // it shares the frame of the call that made it
        uint64_t frame : 40;       // in words
    };
    uint64_t word;
};

// Packed values hold no NUL, so short ones need no label: the last field is padded with NULs.
// Reads 8 bytes.
static inline uint64_t wire_packed_field(const uint8_t *packed) {
    uint64_t bytes;
    __builtin_memcpy(&bytes, packed, sizeof bytes);
    return bytes << 8 >> 8;
}

// Writes 8 bytes, and returns the first NUL among them.
static inline char *wire_unpad_field(char *out, uint64_t value) {
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t bytes = value << 8 >> 8;
    __builtin_memcpy(out, &bytes, sizeof bytes);
    return out + (unsigned)__builtin_ctzll((bytes - ones) & ~bytes & ones << 7) / 8;
}

// In a GPU zone's record.
enum wire_gpu_kind {
    WIRE_GPU_FRAME,
    WIRE_GPU_GROUP,
    WIRE_GPU_DRAW,
    WIRE_GPU_MARKED,
    WIRE_GPU_SUBMIT,
    WIRE_GPU_PASS,
    WIRE_GPU_DISPATCH
};

// In the number of a context that is a Vulkan queue. Its clock is the system's.
enum { WIRE_VULKAN_CONTEXT = 1 << 30 };

union wire_gpu_zone {
    struct {
        uint64_t site : WIRE_SITE_BITS, kind : 3, depth : 7, context : 31;
    };
    uint64_t word;
};

enum { WIRE_MOST_GPU_CLOCK_BITS = 61 };

union wire_gpu_clock {
    struct {
        uint64_t context : 32;
        uint64_t bits : 7;              // after which it wraps
        uint64_t was_disjoint : 1;      // earlier readings mean nothing now
        uint64_t site : WIRE_SITE_BITS; // has the context's name, and as `function` its device's
    };
    uint64_t word;
};

enum { WIRE_ADDRESS_BITS = 48 };

static inline uint32_t wire_landing_index(uint64_t landing) {
    return landing / WIRE_LANDING_BYTES % (1 << WIRE_LANDING_BITS);
}

// The address, below more bits of the landing than its index has.
static inline uint64_t wire_landing_entry(uint64_t landing, uint64_t return_address) {
    return (landing / WIRE_LANDING_BYTES >> WIRE_LANDING_BITS) << WIRE_ADDRESS_BITS |
           return_address;
}

// Where the program goes on after the landing that holds `address`; 0 if that is in no landing.
static inline uint64_t wire_landing_return(const struct wire_calls *calls, uint64_t address) {
    uint64_t entry =
        __atomic_load_n(&calls->landings[wire_landing_index(address)], __ATOMIC_RELAXED);
    entry ^= wire_landing_entry(address, 0);
    return entry >> WIRE_ADDRESS_BITS ? 0 : entry;
}
