// The table that a declaration IN_SQL gets.
#pragma once

#include "tables/table.h"
#include "trace/schema.h"

// It has a column for each field, in their order, except that an event's thread comes first and
// its time is `time_ns` after that, or `start_ns` before `dur_ns`. A site is shown by its name,
// and the field `site` as `name`. Any other id is NULL if it is 0. 64 bits are shown as signed.
//
// `columns` is room for them, and must last as long as the table.
struct table default_table(enum trace_table id, struct table_column columns[]);
