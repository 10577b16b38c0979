// Writes one Parquet file of flat columns, all of which may be null. It holds one row group at a
// time.
#pragma once

#include "base/interner.h"
#include "base/value.h"

#include <stdio.h>

enum parquet_type {
    PARQUET_INTEGER,
    PARQUET_REAL,
    PARQUET_TEXT,
    PARQUET_TIME
}; // the last in us since 1970
enum { PARQUET_GROUP_ROWS = 1 << 16, PARQUET_RECENT_TEXTS = 256 };

struct parquet_column {
    const char *name;
    enum parquet_type type;
    // The writer's, and of the current row group.
    uint64_t *values; // that are not null: their bits, or for texts their index in the dictionary
    uint8_t *is_null; // by row
    size_t count;
    struct interner dictionary;
    uint32_t recent_ids[PARQUET_RECENT_TEXTS]; // by the text's address
};

struct parquet_writer;

// Borrows the columns, of which only the names and types are set. A failed write shows in
// ferror(file).
struct parquet_writer *parquet_open(FILE *file, struct parquet_column *columns, size_t count);
// Takes a value of each column's type, or null. A column of texts takes numbers too.
void parquet_add_row(struct parquet_writer *writer, const struct value *values);
void parquet_close(struct parquet_writer *writer);
