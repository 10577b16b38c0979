#include "convert/import/decimal.h"

#include "base/numbers.h"

#define LARGEST (INT64_C(1) << 62)
enum { LARGEST_EXPONENT = 400, SAFE_DIGITS = 18 };

static const char *skip_digits(const char *text, const char *end) {
    while (text < end && *text >= '0' && *text <= '9')
        text++;
    return text;
}

static bool parse_exponent(const char *text, const char *end, int64_t *exponent) {
    *exponent = 0;
    if (text == end)
        return true;
    if (*text != 'e' && *text != 'E')
        return false;
    bool is_negative = ++text < end && *text == '-';
    text += is_negative || (text < end && *text == '+');
    if (text == end || skip_digits(text, end) != end)
        return false;
    for (; text < end && *exponent < LARGEST_EXPONENT; text++)
        *exponent = *exponent * 10 + (*text - '0');
    *exponent = is_negative ? -*exponent : *exponent;
    return true;
}

// In one pass, for the usual number: no sign, no exponent and nothing to round.
static bool parse_plain(const char *text, const char *end, int scale, int64_t *value) {
    const char *start = text, *point = NULL;
    int64_t whole = 0;
    if (end - text + scale > SAFE_DIGITS || text == end)
        return false;
    for (; text < end; text++) {
        if (*text >= '0' && *text <= '9')
            whole = whole * 10 + (*text - '0');
        else if (*text == '.' && !point && text > start)
            point = text;
        else
            return false;
    }
    for (scale -= point ? (int)(end - point - 1) : 0; scale > 0; scale--)
        whole *= 10;
    if (!scale)
        *value = whole;
    return !scale;
}

bool decimal_parse(const char *text, size_t length, int scale, int64_t *value, bool *is_rounded) {
    if (parse_plain(text, text + length, scale, value))
        return true;
    const char *end = text + length, *digit = text + (length && *text == '-');
    const char *point = skip_digits(digit, end);
    const char *last = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    int64_t wanted, whole = 0;
    if (point == digit || !parse_exponent(last, end, &wanted))
        return false;
    wanted += point - digit + scale;
    for (int64_t safe = min_i64(min_i64(wanted, point - digit), SAFE_DIGITS); safe > 0;
         safe--, wanted--)
        whole = whole * 10 + (*digit++ - '0');
    for (; wanted > 0; wanted--) {
        digit += digit == point && digit < last;
        if (whole > LARGEST / 10)
            return false;
        whole = whole * 10 + (digit < last ? *digit++ - '0' : 0);
    }
    digit += digit == point && digit < last;
    whole += !wanted && digit < last && *digit >= '5';
    for (; digit < last; digit++)
        *is_rounded |= *digit > '0';
    *value = *text == '-' ? -whole : whole;
    return whole < LARGEST;
}

bool decimal_respell(const char *text, size_t length, struct plain_number *plain) {
    const char *end = text + length, *digit = text + (length && *text == '-');
    const char *point = skip_digits(digit, end);
    const char *last = point < end && *point == '.' ? skip_digits(point + 1, end) : point;
    int64_t wanted;
    if (point == digit || !parse_exponent(last, end, &wanted))
        return false;
    plain->text[0] = '-';
    char *start = plain->text + (*text == '-'), *out = start;
    for (wanted += point - digit; wanted > 0 || digit < last; wanted--) {
        digit += digit == point && digit < last;
        char next = (char)(digit < last ? *digit++ : '0');
        if (wanted > 0 ? out == plain->text + sizeof plain->text - 1 : next != '0')
            return false;
        if (wanted > 0 && (next != '0' || out > start))
            *out++ = next;
    }
    *out = '\0';
    if (out == start)
        *plain = (struct plain_number){"0"};
    return true;
}

bool decimal_parse_index(const char *text, size_t length, uint32_t *index) {
    int64_t value;
    bool is_rounded = false;
    if (!decimal_parse(text, length, 0, &value, &is_rounded) || is_rounded || value < 0 ||
        value > INT32_MAX)
        return false;
    *index = (uint32_t)value;
    return true;
}
