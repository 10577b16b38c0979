// Changes traces for libFuzzer, behind their checksums and their compression.
#pragma once

#include "trace/block.h"

// What fuzz_trace.c does with an input. It ends the file's header.
struct choice {
    uint8_t is_made, use, format, is_narrow;
};

enum { CHOICE_OFFSET = FILE_HEADER_BYTES - sizeof(struct choice) };

static inline struct choice choice_of(const uint8_t *data, size_t size) {
    struct choice choice = {0};
    if (size >= FILE_HEADER_BYTES)
        memcpy(&choice, data + CHOICE_OFFSET, sizeof choice);
    return choice;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed);
