#include "output/nouns.h"

#include "base/units.h"

#include <stdio.h>
#include <string.h>

struct counted_noun format_counted(uint64_t count, const char *noun) {
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    struct counted_noun counted;
    snprintf(counted.text, sizeof counted.text, "%.26s %.30s%s", format_count(count).text, noun,
             count == 1 ? "" : plural);
    return counted;
}
