// A point in time as --from and --to take it.
#pragma once

#include "base/error.h"

#include <stdint.h>

enum moment_kind {
    MOMENT_UNSAID,
    MOMENT_OFFSET,      // from the start of the recording
    MOMENT_DATE,        // since 1970
    MOMENT_TIME_OF_DAY, // since midnight, on a day that is yet to be chosen
};

struct moment {
    enum moment_kind kind;
    int64_t ns;
    bool is_utc; // a time of day, which is otherwise local
};

struct time_range {
    struct moment from, to;
};

// Takes 1.5s, -10m for that long ago, 14:05, 14:05:30.5 and 2001-02-03 14:05, the last three in
// local time unless a Z follows.
bool option_moment(const char *value, void *target, struct error *error);

// Whether it needs the time of day at which a trace starts.
bool time_range_has_clock_time(const struct time_range *range);
// Both since 1970, for data that lies between `start_ns` and `end_ns`. An end that is unsaid is the
// furthest that there is.
void time_range_resolve(const struct time_range *range, int64_t start_ns, int64_t end_ns,
                        int64_t *from_ns, int64_t *to_ns);
// In local time, as 2001-02-03 14:05:30. To be freed.
char *moment_format(int64_t wall_ns);
