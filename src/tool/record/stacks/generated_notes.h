// Says why generated code has no names.
#pragma once

#include "record/stacks/modules.h"
#include "trace/writer.h"

// For a recording in which some has none: names the switch of each runtime that it has seen.
void generated_notes_write(struct modules *modules, struct trace_writer *writer);
// For a recording that was attached: notes that an interpreter in it has only native frames.
void generated_notes_write_attached(struct modules *modules, struct trace_writer *writer);
