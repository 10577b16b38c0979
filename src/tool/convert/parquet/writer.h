// Writes one Parquet file of flat columns, all of which may be null. It holds one row group at a
// time.
#pragma once

#include "base/interner.h"
#include "base/value.h"

#include <stdio.h>

// A time is in microseconds since 1970.
enum parquet_type { PARQUET_INTEGER, PARQUET_REAL, PARQUET_TEXT, PARQUET_TIME };
enum { PARQUET_GROUP_ROWS = 1 << 16, PARQUET_RECENT_TEXTS = 256 };

struct parquet_column {
    const char *name;
    enum parquet_type type;
    // The writer's, and of the current row group. Both start as zeroes.
    uint64_t *values; // by row: their bits, or for texts their index in the dictionary
    uint8_t *is_null; // by row
    size_t count;     // of those that are not null, once the group is full
    struct interner dictionary;
    uint32_t recent_ids[PARQUET_RECENT_TEXTS]; // by the text's address
};

struct parquet_writer;

// Borrows the columns, of which only the names and types are set. A failed write shows in
// ferror(file).
struct parquet_writer *parquet_open(FILE *file, struct parquet_column *columns, size_t count);
// Takes a value of each column's type, or null. A column of texts takes numbers too.
void parquet_add_row(struct parquet_writer *writer, const struct value *values);
// For a caller that fills in the columns itself, from row 0 on. Ending a row returns the next one's
// number. At 0 a new row group starts, in which earlier indexes mean nothing.
uint64_t parquet_index_of(struct parquet_writer *writer, struct parquet_column *column,
                          const char *text);
size_t parquet_end_row(struct parquet_writer *writer);
void parquet_close(struct parquet_writer *writer);
