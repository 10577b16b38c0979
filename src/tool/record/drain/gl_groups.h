// Makes zones of a thread's GL debug groups. They need not nest with the program's own zones, so
// they get a track of their own.
#pragma once

#include "record/drain/records.h"

void gl_groups_take(struct stream *stream, const struct record *record);
void gl_groups_flush(struct stream *stream);
void gl_groups_close(struct stream *stream, int64_t end_ns);
