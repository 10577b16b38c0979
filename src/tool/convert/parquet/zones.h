// Zones outnumber all other rows, so they bypass the table's columns, and fill in the writer's.
#pragma once

#include "convert/parquet/writer.h"
#include "tables/table.h"
#include "trace/zones.h"

struct parquet_zones {
    struct parquet_writer *writer;
    struct parquet_column *columns; // those of the table, then `trace` and `wall_time`
    const struct trace *trace;
    const char *identity;
    int64_t wall_ns; // at time 0, or 0
};

// Adds `zone`, unless it is NULL, and the rest of the scan. Returns how many that is.
uint64_t parquet_add_zones(const struct parquet_zones *out, struct trace_zones *scan,
                           const struct trace_zone *zone);
