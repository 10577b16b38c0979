// What a table tells about itself. Nothing here knows SQLite: planning, pushing filters down and
// indexing for joins follow from the roles of the columns.
//
// To add a table, define a `struct sql_table` under tables/ and name it in SQL_TABLES.
#pragma once

#include "analysis/async/flows.h"
#include "analysis/waits/wait_sites.h"
#include "base/array.h"
#include "base/value.h"
#include "trace/reader.h"

#define SQL_TABLES(TABLE)                                                                          \
    TABLE(processes)                                                                               \
    TABLE(threads)                                                                                 \
    TABLE(zones)                                                                                   \
    TABLE(frames)                                                                                  \
    TABLE(counters)                                                                                \
    TABLE(messages)                                                                                \
    TABLE(fiber_runs)                                                                              \
    TABLE(spans)                                                                                   \
    TABLE(flows)                                                                                   \
    TABLE(samples)                                                                                 \
    TABLE(waits)                                                                                   \
    TABLE(lock_waits)                                                                              \
    TABLE(stacks)                                                                                  \
    TABLE(allocations)                                                                             \
    TABLE(calls)                                                                                   \
    TABLE(gl_frames)                                                                               \
    TABLE(gpu_zones)                                                                               \
    TABLE(loads)                                                                                   \
    TABLE(modules)                                                                                 \
    TABLE(unsampled_time)                                                                          \
    TABLE(stalls)                                                                                  \
    TABLE(losses)                                                                                  \
    TABLE(info)

// What the tables of one query share.
struct sql_source {
    struct trace *trace;
    struct frames *frames;   // built on first use
    struct flows flows;      // likewise
    struct wait_index waits; // likewise, and together with the next
    struct wait_sites *wait_sites;
};
void sql_source_release(struct sql_source *source);

// An integer column with a role is one by which a scan can skip rows without reading them.
enum sql_role {
    ROLE_NONE,
    ROLE_ID,     // of a definition in memory
    ROLE_THREAD, // of an event
    ROLE_TIME,   // of an event, or its start
    ROLE_END,    // of an event that lasts
    ROLE_DEPTH,  // within a stack
    ROLE_COUNT,
};

// The rows that a query can use. A scan may give more, since SQLite checks each row again.
struct sql_bounds {
    struct {
        int64_t least, most; // both included
    } of[ROLE_COUNT];
    uint64_t used_columns; // a bit for each
};

enum sql_storage { STORED_BOOL, STORED_U32, STORED_I64, STORED_U64, STORED_DOUBLE, STORED_TEXT };

// Either a member of the row, through SQL_MEMBER, or computed from it.
struct sql_column {
    const char *name;
    enum value_type type;
    enum sql_storage storage;
    size_t offset;
    struct value (*compute)(const struct trace *trace, const void *row);
    enum sql_role role;
    bool is_optional; // 0 or "" becomes NULL
};

// clang-format off
#define SQL_MEMBER(row_type, member)                                                               \
    .type = _Generic(((row_type *)0)->member,                                                      \
        const char *: VALUE_TEXT, double: VALUE_REAL, default: VALUE_INTEGER),                     \
    .storage = _Generic(((row_type *)0)->member,                                                   \
        bool: STORED_BOOL, uint32_t: STORED_U32, int64_t: STORED_I64, uint64_t: STORED_U64,        \
        double: STORED_DOUBLE, const char *: STORED_TEXT),                                         \
    .offset = offsetof(row_type, member)
// clang-format on
// For a uint64_t whose every bit counts: a large one is shown as negative.
#define SQL_BITS(row_type, member) .storage = STORED_I64, .offset = offsetof(row_type, member)

struct sql_table;

// How to walk the rows of a table. Several scans of one table may be open at once.
struct sql_scanner {
    uint64_t (*estimate_rows)(const struct sql_table *table, struct trace *trace);
    void *(*open)(const struct sql_table *table, struct sql_source *source,
                  const struct sql_bounds *bounds);
    // Valid until the next call; NULL at the end.
    const void *(*next)(void *scan);
    void (*close)(void *scan);
    bool reads_from_start; // whatever the bounds
};

struct sql_table {
    const char *name;
    const char *purpose;
    const struct sql_column *columns; // at most 63
    size_t column_count;
    const struct sql_scanner *scanner;
    enum trace_table stored_in; // for the scanners that serve several tables
};

#define SQL_DECLARE_TABLE(name) extern const struct sql_table sql_##name;
SQL_TABLES(SQL_DECLARE_TABLE)
// All of them, and then NULL.
extern const struct sql_table *const sql_tables[];

struct value sql_table_value(const struct sql_table *table, const struct trace *trace,
                             const void *row, size_t column);
// The same for equal rows in any scan. SQLite merges the scans of an OR, and finds the unmatched
// rows of a RIGHT JOIN, by this; in both, equal rows share their fate.
int64_t sql_table_row_id(const struct sql_table *table, const struct trace *trace, const void *row);

// The bounds of ROLE_TIME and ROLE_THREAD.
struct trace_filter sql_bounds_filter(const struct sql_bounds *bounds);

// An `estimate_rows` for a table with about as many rows as the one that it is stored in.
uint64_t sql_count_stored_rows(const struct sql_table *table, struct trace *trace);
