// A table in aligned columns. The first rows decide the widths, and the rest stream.
#pragma once

#include "output/terminal.h"

struct text_table;

struct text_table *text_table_open(const struct terminal *terminal, size_t indent,
                                   const struct column *columns, size_t count);
void text_table_add(struct text_table *table, const struct value *values);
// Prints nothing, not even the headings, if there were no rows.
void text_table_close(struct text_table *table);
