#include "base/units.h"

#include "base/array.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    int64_t factor;
};

// Three significant digits in the largest unit that leaves a whole part.
static struct quantity format_scaled(double value, const struct unit *units, size_t count) {
    double size = value < 0 ? -value : value;
    size_t index = 0;
    while (index + 1 < count && size >= (double)units[index + 1].factor * 0.9995)
        index++;
    double factor = (double)units[index].factor;
    int decimals = index == 0 || size >= 99.95 * factor ? 0 : size >= 9.995 * factor ? 1 : 2;
    struct quantity result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value / factor,
             units[index].name);
    return result;
}

struct quantity format_duration(int64_t ns) {
    static const struct unit units[] = {
        {"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}};
    return format_scaled((double)ns, units, COUNT_OF(units));
}

struct quantity format_size(uint64_t bytes) {
    static const struct unit units[] = {
        {"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", INT64_C(1) << 40}};
    return format_scaled((double)bytes, units, COUNT_OF(units));
}

struct quantity format_count(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct quantity result = {{0}};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return result;
}

// Plain decimals only: strtold alone would also take signs, hexadecimal, "inf" and "nan".
static bool parse_scaled(const char *text, const struct unit *units, size_t count, int64_t *value) {
    size_t length = strspn(text, "0123456789.");
    char *end;
    long double number = strtold(text, &end);
    if (length == 0 || end != text + length)
        return false;
    const char *name = end + strspn(end, " ");
    for (size_t i = 0; i < count; i++) {
        long double scaled = number * (long double)units[i].factor + 0.5L;
        if (strcasecmp(name, units[i].name) == 0 && scaled < (long double)INT64_MAX) {
            *value = (int64_t)scaled;
            return true;
        }
    }
    return false;
}

bool parse_duration(const char *text, int64_t *ns, struct error *error) {
    static const struct unit units[] = {{"ns", 1},
                                        {"us", 1000},
                                        {"µs", 1000},
                                        {"ms", 1000000},
                                        {"s", 1000000000},
                                        {"m", 60000000000},
                                        {"min", 60000000000},
                                        {"h", 3600000000000},
                                        {"d", 86400000000000}};
    if (parse_scaled(strcmp(text, "0") == 0 ? "0s" : text, units, COUNT_OF(units), ns))
        return true;
    return error_set(error, "'%s' is not a time: give a number and a unit, as in 250ms or 1.5s",
                     text);
}

bool parse_size(const char *text, uint64_t *bytes, struct error *error) {
    static const struct unit units[] = {{"", 1},         {"b", 1},         {"k", 1 << 10},
                                        {"kb", 1 << 10}, {"kib", 1 << 10}, {"m", 1 << 20},
                                        {"mb", 1 << 20}, {"mib", 1 << 20}, {"g", 1 << 30},
                                        {"gb", 1 << 30}, {"gib", 1 << 30}};
    int64_t value;
    if (!parse_scaled(text, units, COUNT_OF(units), &value))
        return error_set(error, "'%s' is not a size: give bytes or a unit, as in 512k or 64m",
                         text);
    *bytes = (uint64_t)value;
    return true;
}

bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                   struct error *error) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end == text || *end || errno || *value < least || *value > most)
        return error_set(error, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text,
                         least, most);
    return true;
}

bool parse_choice(const char *value, const char *const *choices, int *index, struct error *error) {
    for (int i = 0; choices[i]; i++) {
        if (strcmp(value, choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    error_set(error, "'%.200s' is not %s", value, choices[0]);
    for (int i = 1; choices[i]; i++) {
        size_t length = strlen(error->message);
        snprintf(error->message + length, sizeof error->message - length, "%s%s",
                 choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return false;
}

struct quantity format_real(double real) {
    struct quantity result;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, real);
        if (strtod(result.text, NULL) == real)
            break;
    }
    return result;
}
