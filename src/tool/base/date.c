#include "base/date.h"

#include "base/memory.h"

#include <stdio.h>
#include <time.h>

char *date_format(int64_t seconds) {
    struct tm fields = {0};
    gmtime_r(&(time_t){seconds}, &fields);
    return string_format("%04d-%02d-%02dT%02d:%02d:%02dZ", fields.tm_year + 1900, fields.tm_mon + 1,
                         fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec);
}

bool date_parse(const char *text, int64_t *seconds) {
    struct tm fields = {0};
    if (sscanf(text, "%4d-%2d-%2dT%2d:%2d:%2d", &fields.tm_year, &fields.tm_mon, &fields.tm_mday,
               &fields.tm_hour, &fields.tm_min, &fields.tm_sec) != 6)
        return false;
    fields.tm_year -= 1900;
    fields.tm_mon--;
    *seconds = timegm(&fields);
    return true;
}
