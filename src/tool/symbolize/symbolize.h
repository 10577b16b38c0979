// Finds names, lines and inlined calls for a trace that was recorded without them.
#pragma once

#include "symbolize/candidates.h"
#include "trace/reader.h"
#include "trace/writer.h"

enum module_outcome {
    OUTCOME_COMPLETE,      // it lacked nothing
    OUTCOME_IMPROVED,      // by `file`
    OUTCOME_NOTHING_NEW,   // `file` is of its build, but knows no more
    OUTCOME_OTHER_BUILD,   // `file` has its name, but is not of its build
    OUTCOME_NOT_FOUND,     // nor has any file its name
    OUTCOME_UNKNOWN_BUILD, // the trace has nothing to tell its build by
    OUTCOME_FILE_OFFSETS,  // the trace has offsets in its file, which `file` cannot translate
};

struct location_counts {
    uint32_t named, with_lines;
};

struct module_report {
    const struct trace_module *module;
    enum module_outcome outcome;
    const char *file; // or NULL; lasts as long as the candidates
    uint32_t locations;
    struct location_counts before, after;
};

// Writes the rows that are to replace the trace's own, and reports each module that has a file.
void trace_symbolize(const struct trace *trace, struct candidates *candidates,
                     struct trace_writer *writer,
                     void (*report)(void *context, const struct module_report *), void *context);
