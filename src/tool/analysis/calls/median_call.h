// Finds a typical call to compare another with.
#pragma once

#include "trace/reader.h"

// As median_zone_find(). `median` gets no texts.
uint64_t median_call_find(struct trace *trace, const struct trace_call *call,
                          struct trace_call *median);
