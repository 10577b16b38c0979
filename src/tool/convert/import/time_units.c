#include "convert/import/time_units.h"

#include "base/array.h"
#include "base/numbers.h"

#include <strings.h>

static const struct {
    const char *names[3];
    int64_t ns;
} units[] = {
    {{"nanoseconds", "nanosecond", "ns"}, 1},
    {{"microseconds", "microsecond", "us"}, NS_PER_US},
    {{"milliseconds", "millisecond", "ms"}, NS_PER_MS},
    {{"seconds", "second", "s"}, NS_PER_S},
};

int64_t unit_of_time_ns(const char *name) {
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (size_t j = 0; j < COUNT_OF(units[i].names); j++)
            if (strcasecmp(name, units[i].names[j]) == 0)
                return units[i].ns;
    return 0;
}
