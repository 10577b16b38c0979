// What tables.inc declares, for the code that serves every table.
#pragma once

#include "trace/rows.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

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
    bool is_optional;   // "" or 0 means that there is none
    const char *name;
};

struct schema {
    const struct field *fields; // in the order of the columns
    size_t field_count;
    size_t row_size;
    const char *name, *row_name; // such as "fiber_runs" and "fiber_run"
    const char *purpose;         // NULL unless it has the default SQL table
    bool has_lane;               // the default one, in the viewer
    bool is_exported;            // row by row
};

struct definition_id {
    enum trace_table table;
    uint32_t id;
};

// NULL for a table that this version does not know.
const struct schema *schema_of(unsigned table);
// NULL if there is none.
const struct field *schema_field(const struct schema *schema, const char *name);
// The first field that holds an id of that table, or NULL.
const struct field *schema_reference(const struct schema *schema, enum trace_table table);

// Of a field that is no text. A real is given as its bits.
static inline uint64_t field_load(const struct field *field, const void *row) {
    uint32_t narrow;
    uint64_t wide;
    if (field->size == sizeof narrow) {
        memcpy(&narrow, (const char *)row + field->offset, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, (const char *)row + field->offset, sizeof wide);
    return wide;
}

static inline void field_store(const struct field *field, void *row, uint64_t wide) {
    uint32_t narrow = (uint32_t)wide;
    if (field->size == sizeof narrow)
        memcpy((char *)row + field->offset, &narrow, sizeof narrow);
    else
        memcpy((char *)row + field->offset, &wide, sizeof wide);
}

static inline const char *field_text(const struct field *field, const void *row) {
    const char *text;
    memcpy(&text, (const char *)row + field->offset, sizeof text);
    return text;
}
