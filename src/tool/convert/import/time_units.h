// Units of time as pprof and speedscope spell them.
#pragma once

#include <stdint.h>

// 0 if it is a unit of something else.
int64_t unit_of_time_ns(const char *name);
