// Stacks as they are shown, which may have fewer frames than were recorded.
//
// Events keep the ids of the recorded stacks, from which analyses read what a thread was doing.
// Whatever lists or adds up frames for the user asks for the shown stack first.
#pragma once

#include "trace/reader.h"

// That stack itself, unless others have been set. A shown stack is shown as it is.
uint32_t trace_shown_stack(const struct trace *trace, uint32_t stack);
bool trace_has_shown_stacks(const struct trace *trace);
// trace_last_id() counts the added ones too.
uint32_t trace_last_recorded_stack(const struct trace *trace);

// These are for a trace that has just been opened, as they move what the accessors have returned.
// The strings must be the trace's own.
uint32_t trace_add_location(struct trace *trace, uint32_t module, uint64_t offset,
                            const struct trace_symbol *symbols, size_t count);
// A location of no module, which only has that name.
uint32_t trace_add_label(struct trace *trace, const char *name);
uint32_t trace_add_stack(struct trace *trace, uint32_t caller, uint32_t location);
// Takes over an array by id, for those up to `last_recorded`.
void trace_set_shown_stacks(struct trace *trace, uint32_t *shown, uint32_t last_recorded);
