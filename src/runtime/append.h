// Appending records to a thread's stream, and keeping its nesting right when there is no room.
#pragma once

#include "runtime/core.h"

// Stamps the first word with the time. `values` are the fields of a longer record, whose head
// `timeless` is. False if the record was dropped.
bool append_record(struct writer *writer, uint32_t timeless, const uint64_t *values,
                   uint32_t count);

// Notes a begin or an end that was dropped, for the record that leads the next chunk.
void append_note_dropped_zone(struct writer *writer, enum wire_tag tag);
