// Times of day as a trace has them: UTC to the second, as in 2001-02-03T04:05:06Z.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Takes seconds since 1970. To be freed.
char *date_format(int64_t seconds);
bool date_parse(const char *text, int64_t *seconds);
