// Cells of CSV that a spreadsheet reads as they are, and never as formulas.
#pragma once

#include "base/bytes.h"
#include "base/value.h"

// Appends the cell. `is_alone` says that its record has no other.
void csv_put_value(struct bytes *out, struct value value, bool is_alone);
