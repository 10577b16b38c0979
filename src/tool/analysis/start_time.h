// When a recording began, as well as its trace knows.
#pragma once

#include "trace/reader.h"

// Since 1970. An older trace has a date to the second, and an import has none, which gives 0.
int64_t start_wall_ns(const struct trace *trace);
