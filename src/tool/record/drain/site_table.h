// Gives the sites of the shared memory their ids in the trace. Safe to call from any thread.
#pragma once

#include "base/interner.h"
#include "trace/writer.h"
#include "wire/layout.h"

#include <pthread.h>

struct site_table {
    uint32_t *ids; // by wire id; 0 until its first use. Load with acquire.
    const struct wire_memory *memory;
    struct trace_writer *writer;
    pthread_mutex_t lock;
    uint32_t count;
    struct interner named;     // a wire id and a run-time name
    ARRAY(uint32_t) named_ids; // by the interner's id - 1
    uint64_t most_name_bytes;  // may be lowered before any use
};

union site_copy {
    struct wire_site header;
    char bytes[sizeof(struct wire_site) + 3 * (WIRE_MAX_SITE_TEXT + 1)];
};

void site_table_init(struct site_table *table, const struct wire_memory *memory,
                     struct trace_writer *writer);
void site_table_free(struct site_table *table);

// Adds nothing to the trace. The row's texts point into `copy`.
bool site_table_read(const struct site_table *table, uint32_t wire_id, union site_copy *copy,
                     struct trace_site *row);
// 0 if there is no such site.
uint32_t site_table_id(struct site_table *table, uint32_t wire_id);
// Writes a row that no wire id leads to yet, and returns its id.
uint32_t site_table_add(struct site_table *table, struct trace_site *row);
bool site_table_exists(struct site_table *table, uint32_t wire_id);
// The site under another name. Never 0: if there is no such site, the name stands alone.
uint32_t site_table_named(struct site_table *table, uint32_t wire_id, const char *name);
