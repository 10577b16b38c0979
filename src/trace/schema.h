// Which fields of each row struct are stored, and how.
#pragma once

#include "trace/rows.h"

#include <stddef.h>

enum field_coding {
    FIELD_NUMBER, // a varint
    FIELD_DELTA,  // a zigzag varint: the difference from the block's previous row
    FIELD_REAL,   // a double; whole ones are short
    FIELD_TEXT,   // NUL-terminated
};

struct field {
    enum field_coding coding;
    uint16_t offset, size;
    uint16_t refers_to; // the table whose id it holds, or 0
};

struct schema {
    const struct field *fields; // in the order of the columns
    size_t field_count;
    size_t row_size;
};

// NULL for a table that this version does not know.
const struct schema *schema_of(unsigned table);
