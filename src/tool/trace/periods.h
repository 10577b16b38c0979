// The folder of a continuous recording, which has a trace for each period.
#pragma once

#include "base/array.h"
#include "trace/reader.h"

// In a period's `info` table. Its value is the same in all periods of one recording.
#define PERIOD_KEY "period_of"

struct period_file {
    char *path;
    int64_t start_ns; // since 1970, rounded down to the millisecond
};

struct period_files {
    struct period_file *items; // the oldest first
    size_t count, capacity;
};

// Such as FOLDER/2001-02-03T04-05-06.789Z.weft. To be freed.
char *period_path(const char *folder, int64_t start_ns);
// Goes by their names alone. False if the folder cannot be read.
bool period_files_list(const char *folder, struct period_files *files, struct error *error);
void period_files_free(struct period_files *files);

// The time of day at its time 0, since 1970; or 0 if the trace does not say.
int64_t trace_wall_ns(const struct trace *trace);
// Whether `later` is the very next period of the same recording.
bool period_follows(const struct trace *earlier, const struct trace *later);
