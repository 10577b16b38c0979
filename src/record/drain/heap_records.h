// Turns the records of allocations into events that wait for their place in the process's order.
#pragma once

#include "record/drain/records.h"

void heap_records_take(struct stream *stream, const struct record *record);
