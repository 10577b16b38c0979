// Applies the filters of instrumented functions to a thread's zones, for nesting.c. While filters
// are set, it is this that writes the begins.
#pragma once

#include "record/drain/stream.h"

// `site` is 0 for a zone whose begin was dropped.
void filtering_push(struct stream *stream, uint32_t wire_id, uint32_t site);
// The innermost zone ends now. True if its begin is in the trace.
bool filtering_pop(struct stream *stream);
// Writes the begins that were held back: what comes next belongs inside those zones.
void filtering_show_pending(struct stream *stream);
