// What the readers of all interpreters share: loads that cannot fault, and the names of frames.
//
// A reader runs on the thread whose frames it reads, so they stand still. In a call of malloc they
// are also whole, and it follows their pointers as the interpreter would. After a signal any of
// them may be stale. It is then *careful*: it asks the kernel whether each page can be read.
#pragma once

#include "runtime/live_modules.h"
#include "runtime/live_scripts.h"

#include <string.h>

enum { READER_PAGE_BYTES = 4096 };

struct reader {
    struct script_walk *walk;
    bool is_careful;
};

// For the loop over frames, which every allocation pays for: a copy for a reader that is not
// careful, and perhaps for one version's layout, has most of its tests folded away.
#define SPECIALISED __attribute__((flatten, noinline))

struct code_range {
    uint64_t start, size;
};

static inline bool range_holds(struct code_range range, uint64_t address) {
    return address - range.start < range.size;
}

void reader_take_care(struct reader *reader);
bool reader_check_pages(struct script_walk *walk, uint64_t address, size_t size);

static inline bool reader_can_read(const struct reader *reader, uint64_t address, size_t size) {
    return address >= READER_PAGE_BYTES && (!__builtin_expect(reader->is_careful, 0) ||
                                            reader_check_pages(reader->walk, address, size));
}

// These follow reader_can_read(). `size` is 1 to 8, and the value little-endian.
static inline uint64_t load(uint64_t address, size_t size) {
    uint64_t value = 0;
    memcpy(&value, (const void *)address, size);
    return value;
}

static inline uint64_t load_word(uint64_t address) {
    return load(address, sizeof(uint64_t));
}

static inline int32_t load_int(uint64_t address) {
    return (int32_t)load(address, sizeof(int32_t));
}

// These give 0 for what cannot be read.
static inline uint64_t peek(const struct reader *reader, uint64_t address, size_t size) {
    return reader_can_read(reader, address, size) ? load(address, size) : 0;
}

static inline uint64_t peek_word(const struct reader *reader, uint64_t address) {
    return peek(reader, address, sizeof(uint64_t));
}

// The native frame of that index, from the outermost. The origin follows the last.
static inline struct live_frame native_frame(const struct script_walk *walk, uint32_t index) {
    return index < walk->depth ? walk->native[index]
                               : (struct live_frame){walk->origin->ip + 1, walk->origin->sp};
}

static inline bool reader_is_generated(struct live_frame frame) {
    return !(live_modules_frame(&(struct module_range){0}, frame.ip - 1) & WIRE_FRAME_HAS_MODULE);
}

// The general registers of the code that a sample has interrupted; none outside the timer's
// handler.
struct interrupted_registers {
    const uint64_t *values;
    uint32_t count;
};
extern __thread
    __attribute__((tls_model("initial-exec"),
                   visibility("hidden"))) struct interrupted_registers sampled_registers;

// False once the stack is full, and its last frame then stands for all the others.
static inline bool reader_add(const struct reader *reader, uint64_t frame, uint64_t anchor) {
    struct script_walk *walk = reader->walk;
    if (walk->count == WIRE_MAX_SCRIPT_FRAMES) {
        walk->frames[walk->count - 1].frame = WIRE_FRAMES_LEFT_OUT;
        return false;
    }
    walk->frames[walk->count++] = (struct script_frame){frame, anchor};
    return true;
}

// A frame is known by a key: a hash of its instruction's address and of enough of its function to
// tell another that has taken its memory.
static inline uint64_t key_with(uint64_t key, uint64_t value) {
    return ((key << 29 | key >> 35) ^ value) * UINT64_C(0x9e3779b97f4a7c15);
}

enum { KNOWN_FRAME_BITS = 13 };

// Threads share these with no lock: an entry that is torn fails its check.
struct known_frame {
    uint64_t frame, check;
};
extern __attribute__((visibility("hidden"))) struct known_frame known_frames[1 << KNOWN_FRAME_BITS];

enum { SCRIPT_TEXT_BYTES = 1024 };

struct script_function {
    enum wire_language language;
    uint32_t first_line, line;
    char name[SCRIPT_TEXT_BYTES], file[SCRIPT_TEXT_BYTES], definition[SCRIPT_TEXT_BYTES];
};

// Runs on a side stack, and gets a function that is all zero. False if the frame makes no sense.
typedef bool describer(const struct reader *reader, const void *frame,
                       struct script_function *function);
uint64_t reader_describe(struct reader reader, uint64_t key, describer *describe,
                         const void *frame);

// The wire frame of that key, or 0 if `describe` fails.
static inline uint64_t reader_frame(const struct reader *reader, uint64_t key, describer *describe,
                                    const void *frame) {
    const struct known_frame *known = &known_frames[key >> (64 - KNOWN_FRAME_BITS)];
    uint64_t value = __atomic_load_n(&known->frame, __ATOMIC_ACQUIRE);
    return (value ^ __atomic_load_n(&known->check, __ATOMIC_RELAXED)) == key
               ? value
               : reader_describe(*reader, key, describe, frame);
}

// Adds as many of those bytes as there is room for.
void text_append(char text[SCRIPT_TEXT_BYTES], const void *bytes, size_t length);
