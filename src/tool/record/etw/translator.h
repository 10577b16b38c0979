// Turns the records of Windows' kernel logger into rows of the trace and calls of `tasks`. Of the
// whole system's records it keeps those of one process and its descendants. One thread at a time.
#pragma once

#include "record/etw/payloads.h"
#include "record/sampling/sampler.h"

struct code_mapping;
struct etw_translator;

struct etw_setup {
    struct sampler_options sampling; // with `waits`, switches have stacks
    uint64_t ticks_per_second;
    uint32_t cpu_count;
    int64_t period_ns;
    size_t most_held_bytes; // of records that are out of order, and again of rows without a stack
    // Returns the image's usual path, to be freed, and may give the mapping its build id.
    char *(*find_image)(const char *nt_path, struct code_mapping *mapping);
};

struct etw_translator *etw_translator_create(const struct etw_setup *setup);
// In the order of delivery.
void etw_translator_take(struct etw_translator *translator, const struct etw_record *record);
// The system had no room for that many records.
void etw_translator_lost(struct etw_translator *translator, uint64_t count);
// Both write the waits that still go on. The second also writes all that is held, and frees it.
void etw_translator_write_open(const struct etw_translator *translator,
                               struct trace_writer *writer);
void etw_translator_finish(struct etw_translator *translator);
