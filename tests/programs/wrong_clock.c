// Preloaded, it sets the time of day off by SKEW_S seconds.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = (int)syscall(SYS_clock_gettime, clock, time);
    const char *skew = getenv("SKEW_S");
    if (clock == CLOCK_REALTIME && skew)
        time->tv_sec += strtol(skew, NULL, 10);
    return status;
}
