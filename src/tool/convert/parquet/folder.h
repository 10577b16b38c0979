// Adds a trace's tables to a folder of Parquet files, as FOLDER/TABLE/TRACE.parquet. Any number of
// processes and machines may do so at once.
#pragma once

#include "trace/reader.h"

struct parquet_counts {
    uint64_t rows, bytes;
};

// Adds to `counts`.
bool parquet_export(struct trace *trace, const char *folder, struct parquet_counts *counts,
                    struct error *error);
