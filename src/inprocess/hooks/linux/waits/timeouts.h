// Tells from a blocking call's arguments and result whether its timeout ended it, and how long that
// was. From then on the thread was waiting for a CPU.
#pragma once

#include "hooks/services.h"

#include <errno.h>
#include <sys/time.h>
#include <threads.h>
#include <time.h>

// clang-format off
enum timeout_unit {
    NO_TIMEOUT,
    IN_SECONDS, IN_MILLISECONDS, IN_MICROSECONDS, IN_TIMESPEC, IN_TIMEVAL,
    AT_TIMESPEC, // a deadline
};
// clang-format on

// How a call says that its time ran out.
enum expiry { RETURNS_0, RETURNS_ETIMEDOUT, SETS_ETIMEDOUT, SETS_EAGAIN, RETURNS_THRD_TIMEDOUT };

struct timeout {
    enum timeout_unit unit;
    uintptr_t argument;
    enum expiry expiry;
};

static inline uint64_t timespec_ns(const struct timespec *time) {
    return (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec;
}

// That of clock_nanosleep(), whose other clocks do not keep pace with the trace's.
static inline enum timeout_unit sleep_unit(clockid_t clock, int flags) {
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)
        return NO_TIMEOUT;
    return flags & TIMER_ABSTIME ? AT_TIMESPEC : IN_TIMESPEC;
}

// Call it first: select() counts its timeout down. A wrong pointer is libc's to refuse.
static inline uint64_t timeout_before_call(struct timeout timeout) {
    const struct timeval *time = (const void *)timeout.argument;
    if (timeout.unit != IN_TIMEVAL || !time || !weft_hook_is_readable(time) ||
        !weft_hook_is_readable(&time->tv_usec))
        return 0;
    return (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_usec * 1000;
}

static inline bool has_expired(enum expiry expiry, int result) {
    switch (expiry) {
    case RETURNS_0:
        return result == 0;
    case RETURNS_ETIMEDOUT:
        return result == ETIMEDOUT;
    case SETS_ETIMEDOUT:
        return result < 0 && errno == ETIMEDOUT;
    case SETS_EAGAIN:
        return result < 0 && errno == EAGAIN;
    case RETURNS_THRD_TIMEDOUT:
        return result == thrd_timedout;
    }
    return false;
}

// A condition variable keeps its clock to itself. The two are decades apart, so the deadline is of
// the one that has just passed it.
static inline uint64_t time_since_deadline(const struct timespec *deadline) {
    struct timespec real, monotonic;
    clock_gettime(CLOCK_REALTIME, &real);
    clock_gettime(CLOCK_MONOTONIC, &monotonic);
    uint64_t by_real = timespec_ns(&real) - timespec_ns(deadline);
    uint64_t by_monotonic = timespec_ns(&monotonic) - timespec_ns(deadline);
    return by_real < by_monotonic ? by_real : by_monotonic;
}

// The value of WIRE_BLOCKING_CALL_END. `before` is from timeout_before_call().
static inline uint64_t timeout_after_call(struct timeout timeout, uint64_t before, int result) {
    const struct timespec *time = (const void *)timeout.argument;
    if (!timeout.argument || !has_expired(timeout.expiry, result))
        return 0;
    union wire_timeout wire = {0};
    switch (timeout.unit) {
    case NO_TIMEOUT:
        break;
    case IN_SECONDS:
        wire.ns = (uint32_t)timeout.argument * UINT64_C(1000000000);
        break;
    case IN_MILLISECONDS:
        wire.ns = (uint32_t)timeout.argument * UINT64_C(1000000);
        break;
    case IN_MICROSECONDS:
        wire.ns = (uint32_t)timeout.argument * UINT64_C(1000);
        break;
    case IN_TIMESPEC:
        wire.ns = timespec_ns(time);
        break;
    case IN_TIMEVAL:
        wire.ns = before;
        break;
    case AT_TIMESPEC:
        wire.ns = time_since_deadline(time);
        wire.is_since_deadline = 1;
        break;
    }
    return wire.word;
}
