// The records of more than one word.
#pragma once

#include "record/drain/stream.h"

// `values` are those of the fields. False if they make no sense.
bool records_take(struct stream *stream, uint64_t head, const uint64_t *values, uint32_t count);
void records_add_stall(struct stream *stream, int64_t end_ns, uint64_t ticks);
void records_free(struct stream *stream);
