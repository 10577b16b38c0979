// The frames of a trace's locations, as they get better.
#pragma once

#include "base/interner.h"
#include "symbols/symbolizer.h"
#include "trace/reader.h"
#include "trace/writer.h"

struct renamed_location {
    ARRAY(struct trace_symbol) frames; // none while the trace's own are the best
};

// Zero-initialised but for `trace`, it is ready.
struct renaming {
    const struct trace *trace;
    ARRAY(struct renamed_location) locations; // by id
    struct interner strings;
};

struct knowledge {
    bool has_name, has_line;
    size_t frame_count;
};

// What is known of the location by now.
struct knowledge renaming_knowledge(const struct renaming *renaming, uint32_t location);
// Takes what the symbolizer says of the location if that adds something and loses nothing.
bool renaming_offer(struct renaming *renaming, uint32_t location, struct symbolizer *symbolizer);
// Writes the rows of the locations that have changed, and of the sites that stand for them.
void renaming_write(const struct renaming *renaming, struct trace_writer *writer);
void renaming_free(struct renaming *renaming);
