// When a process or a thread began, and whether it has ended.
#pragma once

#include "os/windows/link.h"

#include <stdbool.h>

enum { FILE_TIME_NS = 100 };

static inline int64_t duration_ns_of(FILETIME duration) {
    return (int64_t)file_time_of(duration) * FILE_TIME_NS;
}

// 0 for a time that is not set yet, or that lies ahead since the date was changed.
static inline int64_t age_ns_of(uint64_t created) {
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    uint64_t age = file_time_of(now) - created;
    return created && age <= INT64_MAX / FILE_TIME_NS ? (int64_t)age * FILE_TIME_NS : 0;
}

static inline bool thread_has_ended(HANDLE thread) {
    return WaitForSingleObject(thread, 0) == WAIT_OBJECT_0;
}

// Under Wine a process is also signalled while it has no thread yet.
static inline bool process_has_ended(HANDLE process) {
    FILETIME ended, unused;
    return WaitForSingleObject(process, 0) == WAIT_OBJECT_0 &&
           (!GetProcessTimes(process, &unused, &ended, &unused, &unused) || file_time_of(ended));
}
