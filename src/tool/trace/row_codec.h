// Turns row structs into columns and back, as their schema says.
#pragma once

#include "trace/alike_rows.h"
#include "trace/columns.h"
#include "trace/schema.h"

// What FIELD_DELTA counts from. Zeroed at the start of each block.
struct row_history {
    uint64_t previous[BLOCK_MAX_COLUMNS];
};

// Room for a row of any table.
union any_row {
    struct trace_event event;
    uint32_t id;
    char bytes[BLOCK_MAX_COLUMNS * sizeof(uint64_t)];
};

void row_encode(const struct schema *schema, const void *row, struct row_history *history,
                struct bytes *columns);
void rows_encode_alike(const struct schema *schema, const struct alike_rows *rows,
                       struct row_history *history, struct bytes *columns);
// Fills an array of rows, whose strings point into the unpacker. Returns how many are whole: fewer
// than `count` if a column ends early.
size_t rows_decode(const struct schema *schema, struct column_unpacker *unpacker,
                   struct row_history *history, void *rows, size_t count);

static inline bool row_decode(const struct schema *schema, struct column_unpacker *unpacker,
                              struct row_history *history, void *row) {
    return rows_decode(schema, unpacker, history, row, 1);
}
