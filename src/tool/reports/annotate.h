// One function, line by line and instruction by instruction.
#pragma once

#include "analysis/code/listing.h"
#include "reports/report.h"

struct annotation {
    const char *function; // one of the trace's strings
    const struct map *by_stack;
    bool wants_assembly;
    enum assembly_syntax syntax;
    const struct code_reader *reader;
    // A line of a source file without its end, or NULL. May itself be NULL.
    const char *(*source_line)(void *context, const char *file, uint32_t line);
    void *context;
};

void report_annotation(struct report *report, const struct annotation *annotation);
// The part of that with the instructions. `total` is the function's.
void put_assembly(struct report *report, const struct annotation *annotation, int64_t total);
// With blanks for tabs, or NULL.
const char *text_of_source_line(struct report *report, const struct annotation *annotation,
                                const char *file, uint32_t line);
