// For the timed waits of POSIX threads.
#pragma once

#include "base/numbers.h"

#include <time.h>

static inline struct timespec deadline_in(int64_t ns) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    ns += now.tv_nsec;
    return (struct timespec){now.tv_sec + ns / NS_PER_S, ns % NS_PER_S};
}
