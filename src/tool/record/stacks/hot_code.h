// Stores the code of the functions that samples fall in, as far as that keeps the trace small.
// For the thread that reads symbols.
#pragma once

#include "record/stacks/address_space.h"
#include "trace/function_code.h"
#include "trace/writer.h"

struct sampled_place {
    struct code_place place;
    uint64_t samples;
};

// Zero-initialised but for `writer` it has stored nothing.
struct hot_code {
    struct trace_writer *writer;
    ARRAY(struct hot_function) functions;
    struct map numbers_by_start, numbers_by_place; // from 1
    uint32_t rows;
    uint64_t stored_bytes;
};

// Takes all places with samples so far, each at the index that it had the last time.
void hot_code_store(struct hot_code *code, const struct sampled_place *places, size_t count);
void hot_code_free(struct hot_code *code);

// Each system's folder provides these two, for a module that is held.
bool module_find_function(struct module *module, uint64_t offset, uint64_t *start, uint64_t *size);
bool module_read_function(struct module *module, uint64_t offset, struct function_code *code);
