#include "cli/moment.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { FIRST_YEAR = 1971, LAST_YEAR = 2200 };
#define NS_PER_DAY (86400 * NS_PER_S)

static bool parse_time_of_day(const char *text, struct moment *moment) {
    unsigned hours, minutes;
    double seconds = 0;
    int length = 0, more = 0;
    if (sscanf(text, "%2u:%2u%n", &hours, &minutes, &length) != 2)
        return false;
    if (sscanf(text + length, ":%lf%n", &seconds, &more) == 1)
        length += more;
    if (hours > 23 || minutes > 59 || !(seconds >= 0 && seconds < 61))
        return false;
    *moment = (struct moment){MOMENT_TIME_OF_DAY,
                              (hours * 60 + minutes) * 60 * NS_PER_S + (int64_t)(seconds * 1e9),
                              strcmp(text + length, "Z") == 0};
    return moment->is_utc || !text[length];
}

static int64_t on_day(struct tm day, const struct moment *time_of_day) {
    int seconds = (int)(time_of_day->ns / NS_PER_S);
    day.tm_hour = seconds / 3600;
    day.tm_min = seconds / 60 % 60;
    day.tm_sec = seconds % 60;
    day.tm_isdst = -1;
    return (time_of_day->is_utc ? timegm(&day) : mktime(&day)) * NS_PER_S +
           time_of_day->ns % NS_PER_S;
}

static bool parse_date(const char *text, struct moment *moment) {
    struct tm day = {0};
    int length = 0;
    struct moment time_of_day = {0};
    if (sscanf(text, "%4d-%2d-%2d%n", &day.tm_year, &day.tm_mon, &day.tm_mday, &length) != 3 ||
        day.tm_year < FIRST_YEAR || day.tm_year > LAST_YEAR || day.tm_mon < 1 || day.tm_mon > 12 ||
        day.tm_mday < 1 || day.tm_mday > 31 ||
        (text[length] &&
         !(strchr(" T", text[length]) && parse_time_of_day(text + length + 1, &time_of_day))))
        return false;
    day.tm_year -= 1900;
    day.tm_mon--;
    *moment = (struct moment){MOMENT_DATE, on_day(day, &time_of_day), false};
    return true;
}

bool option_moment(const char *value, void *target, struct error *error) {
    struct moment *moment = target;
    if (!strchr(value, ':') && !(*value && strchr(value + 1, '-'))) {
        bool is_ago = *value == '-';
        *moment = (struct moment){is_ago ? MOMENT_DATE : MOMENT_OFFSET, 0, false};
        if (!parse_duration(value + is_ago, &moment->ns, error))
            return false;
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        moment->ns = is_ago ? now.tv_sec * NS_PER_S + now.tv_nsec - moment->ns : moment->ns;
        return true;
    }
    return parse_date(value, moment) || parse_time_of_day(value, moment) ||
           error_set(error, "'%s' is not a time of day such as 14:05 or '2026-03-01 14:05:30'",
                     value);
}

bool time_range_has_clock_time(const struct time_range *range) {
    return range->from.kind > MOMENT_OFFSET || range->to.kind > MOMENT_OFFSET;
}

// The last such time of day up to `near_ns`, or the first after it.
static int64_t nearest(const struct moment *time_of_day, int64_t near_ns, bool is_after) {
    time_t seconds = (time_t)(near_ns / NS_PER_S);
    const struct tm *found = time_of_day->is_utc ? gmtime(&seconds) : localtime(&seconds);
    struct tm day = found ? *found : (struct tm){0};
    if ((on_day(day, time_of_day) > near_ns) != is_after)
        day.tm_mday += is_after ? 1 : -1;
    return on_day(day, time_of_day);
}

static int64_t resolve(const struct moment *moment, int64_t start_ns, int64_t near_ns,
                       bool is_end) {
    switch (moment->kind) {
    case MOMENT_UNSAID:
        return is_end ? INT64_MAX : 0;
    case MOMENT_OFFSET:
        return start_ns + min_i64(moment->ns, INT64_MAX - start_ns);
    case MOMENT_DATE:
        break;
    case MOMENT_TIME_OF_DAY:
        return nearest(moment, near_ns, is_end);
    }
    return moment->ns;
}

void time_range_resolve(const struct time_range *range, int64_t start_ns, int64_t end_ns,
                        int64_t *from_ns, int64_t *to_ns) {
    *from_ns = resolve(&range->from, start_ns, end_ns, false);
    int64_t after_ns = range->from.kind ? *from_ns : max_i64(start_ns, end_ns - NS_PER_DAY);
    *to_ns = resolve(&range->to, start_ns, min_i64(max_i64(after_ns, 0), end_ns), true);
}

char *moment_format(int64_t wall_ns) {
    char text[32] = "";
    const struct tm *fields = localtime(&(time_t){wall_ns / NS_PER_S});
    if (fields)
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", fields);
    return string_copy(text);
}
