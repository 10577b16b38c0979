// Predicts an allocator's next address, alike in the writer and the reader.
//
// Allocators hand out what was last freed of that size, or else go on where they left off. Either
// takes a small code, where the address itself would be most of the file.
#pragma once

#include "base/bytes.h"

enum {
    SIZE_CLASSES = 128,
    REUSE_DEPTH = 16,
};

// Guesses below REUSE_DEPTH take the address that lies so deep in the size's stack of freed ones.
enum address_guess {
    GUESS_LAST_FREED = REUSE_DEPTH, // of any size, as after a realloc in place
    GUESS_FRONTIER,                 // behind the last block that was not reused
    GUESS_STRIDE,                   // the size's last such block, plus the step that led to it
    GUESS_NEAR_FRONTIER,            // a number says how many times 16 bytes from there
    GUESS_NEAR_CLASS,               // likewise from the size's last block that was not reused
    GUESS_UNALIGNED,                // a number says how many bytes from the frontier
    GUESS_LIMIT
};

struct size_class {
    ARRAY(uint64_t) freed;
    uint64_t last_fresh, stride;
};

// One for each pool of a process. Zero-initialised it is ready.
struct address_model {
    uint64_t last_freed, frontier;
    struct size_class classes[SIZE_CLASSES];
};

// glibc's chunk for a request of that size. Other allocators' classes are unions of these or close.
static inline uint64_t chunk_size(uint64_t size) {
    return size <= 24 ? 32 : (size + 23) & ~UINT64_C(15);
}

static inline unsigned size_class_of(uint64_t size) {
    return size <= 1032 ? (unsigned)(chunk_size(size) / 16) : 120 - (unsigned)__builtin_clzll(size);
}

void address_model_free_block(struct address_model *model, uint64_t address, unsigned size_class);
// Each learns from the block. The first may append a number to `numbers`, which the second reads.
enum address_guess address_encode(struct address_model *model, uint64_t address, uint64_t size,
                                  struct bytes *numbers);
uint64_t address_decode(struct address_model *model, enum address_guess guess, uint64_t size,
                        struct byte_reader *numbers);
// `copy` must own nothing yet.
void address_model_copy(struct address_model *copy, const struct address_model *model);
void address_model_release(struct address_model *model);
