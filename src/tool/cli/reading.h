// What report, why and annotate share: the part of a trace to read, and the form of the answer.
#pragma once

#include "cli/frame_options.h"
#include "cli/moment.h"
#include "reports/report.h"

// Start with READING_OF_EVERYTHING.
struct reading {
    struct report report;
    struct time_range range; // what the report's filter does not have
    struct words threads;
    struct frame_options frames;
    enum format format;
    const char *table; // or NULL
};

// clang-format off
#define READING_OF_EVERYTHING {.report.filter = TRACE_EVERYTHING}

#define PART_OPTIONS(reading)                                                                      \
    {"from", 0, "TIME", "leave out the time before", option_moment, &(reading).range.from},        \
    {"to", 0, "TIME", "leave out the time from then on", option_moment, &(reading).range.to},      \
    {"thread", 0, "NAME", "only this name, tid or 'pattern*'; may be repeated", option_words,      \
     &(reading).threads}

#define FORM_OPTIONS(reading, table_help)                                                          \
    {"format", 0, "FORMAT", "text (the default), json or csv", option_format, &(reading).format},  \
    {"table", 0, "NAME", table_help, option_text, &(reading).table}
// clang-format on

// After parsing. `*table` becomes the index of --table among `tables`, or 0.
bool reading_check(struct reading *reading, const char *path, const char *const *tables, int *table,
                   struct error *error);
// Opens the trace for `answer`, which says why if it fails. Returns the exit status.
int reading_run(struct reading *reading, bool (*answer)(void *request), void *request);
void reading_release(struct reading *reading);
