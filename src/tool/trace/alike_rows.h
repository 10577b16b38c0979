// Rows that differ in only some fields, given by column. That is the quick way to write many.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A field's values in all the rows. It is an integer or a text.
struct varying_field {
    size_t offset; // in the table's struct
    const int64_t *integers;
    const char *texts; // one after another, each with its NUL
    size_t text_bytes;
};

struct alike_rows {
    size_t count;
    const void *model;                   // a row that has the other fields
    const struct varying_field *varying; // in the order of the schema
    size_t varying_count;
    int64_t last_dur_ns; // of calls
};
