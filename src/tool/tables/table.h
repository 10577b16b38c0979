// The trace as tables of named columns, which is how SQL shows it. Nothing here knows SQLite:
// planning, pushing filters down and indexing for joins follow from the roles of the columns.
//
// A table that trace/tables.inc declares IN_SQL needs no code here. Any other is a `struct table`
// in this folder, which list.c names.
#pragma once

#include "analysis/async/flows.h"
#include "analysis/waits/wait_sites.h"
#include "base/array.h"
#include "base/value.h"
#include "trace/reader.h"

// What the tables of one query share.
struct table_source {
    struct trace *trace;
    struct frames *frames;   // built on first use
    struct flows flows;      // likewise
    struct wait_index waits; // likewise, and together with the next
    struct wait_sites *wait_sites;
    struct slices *slices; // or NULL
};
void table_source_release(struct table_source *source);

// An integer column with a role is one by which a scan can skip rows without reading them.
enum column_role {
    ROLE_NONE,
    ROLE_ID,     // of a definition in memory
    ROLE_THREAD, // of an event
    ROLE_TIME,   // of an event, or its start
    ROLE_END,    // of an event that lasts
    ROLE_DEPTH,  // within a stack
    ROLE_COUNT,
};

// The rows that a query can use. A scan may give more, since SQLite checks each row again.
struct table_bounds {
    struct {
        int64_t least, most; // both included
    } of[ROLE_COUNT];
    uint64_t used_columns; // a bit for each
};

enum column_storage {
    STORED_BOOL,
    STORED_U32,
    STORED_I64,
    STORED_U64,
    STORED_DOUBLE,
    STORED_TEXT,
    STORED_SITE, // its id, which is shown as its name
};

// Either a member of the row, through COLUMN_MEMBER, or computed from it.
struct table_column {
    const char *name;
    enum value_type type;
    enum column_storage storage;
    size_t offset;
    struct value (*compute)(const struct trace *trace, const void *row);
    enum column_role role;
    bool is_optional;      // 0 or "" becomes NULL
    bool has_any_type;     // in each row
    bool has_lasting_text; // it stays in place as long as the trace is open
};

// clang-format off
#define COLUMN_MEMBER(row_type, member)                                                               \
    .type = _Generic(((row_type *)0)->member,                                                      \
        const char *: VALUE_TEXT, double: VALUE_REAL, default: VALUE_INTEGER),                     \
    .storage = _Generic(((row_type *)0)->member,                                                   \
        bool: STORED_BOOL, uint32_t: STORED_U32, int64_t: STORED_I64, uint64_t: STORED_U64,        \
        double: STORED_DOUBLE, const char *: STORED_TEXT),                                         \
    .offset = offsetof(row_type, member)
// clang-format on
// For a uint64_t whose every bit counts: a large one is shown as negative.
#define COLUMN_BITS(row_type, member) .storage = STORED_I64, .offset = offsetof(row_type, member)

struct table;

// How to walk the rows of a table. Several scans of one table may be open at once.
struct table_scanner {
    uint64_t (*estimate_rows)(const struct table *table, struct trace *trace);
    void *(*open)(const struct table *table, struct table_source *source,
                  const struct table_bounds *bounds);
    // Valid until the next call; NULL at the end.
    const void *(*next)(void *scan);
    void (*close)(void *scan);
    bool reads_from_start; // whatever the bounds
};

struct table {
    const char *name;
    const char *purpose;
    const struct table_column *columns; // at most 63
    size_t column_count;
    const struct table_scanner *scanner;
    enum trace_table stored_in; // for the scanners that serve several tables
};

// NULL if there is none of that name, in any case.
const struct table *table_named(const char *name);
// All of them, and then NULL. They last for good, and any thread may ask.
const struct table *const *table_list(void);

struct value table_value(const struct table *table, const struct trace *trace, const void *row,
                         size_t column);
// Those of all columns.
void table_values(const struct table *table, const struct trace *trace, const void *row,
                  struct value *values);
// The same for equal rows in any scan. SQLite merges the scans of an OR, and finds the unmatched
// rows of a RIGHT JOIN, by this; in both, equal rows share their fate.
int64_t table_row_id(const struct table *table, const struct trace *trace, const void *row);

// They leave out no row, and use no column.
struct table_bounds table_bounds_of_all(void);
// False if no row is left.
bool table_bounds_narrow(struct table_bounds *bounds, enum column_role role, int64_t least,
                         int64_t most);
// The bounds of ROLE_TIME and ROLE_THREAD.
struct trace_filter table_bounds_filter(const struct table_bounds *bounds);

// An `estimate_rows` for a table with about as many rows as the one that it is stored in.
uint64_t table_count_stored_rows(const struct table *table, struct trace *trace);

// These give the structs of `stored_in`: a table of events, or one of definitions that have ids.
extern const struct table zones_table;
extern const struct table_scanner event_scanner, definition_scanner;
