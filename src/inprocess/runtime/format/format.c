#include "runtime/format/format.h"

#include "os/digits.h"
#include "os_thread.h"
#include "runtime/format/decimal.h"
#include "runtime/scratch.h"

#include <string.h>

enum { WIDEST = 1 << 16, USUAL_PRECISION = 6 };

// Counts on when it is full.
struct sink {
    char *buffer;
    size_t room, length;
};

struct conversion {
    bool is_left, has_zeros, is_alternative;
    const char *positive_sign;
    int width, precision; // the second is negative if none is given
    size_t integer_bytes; // or 0
    bool is_long;         // by a single 'l', which changes nothing for a double
    char letter;
};

static void put(struct sink *sink, char character) {
    if (sink->length < sink->room)
        sink->buffer[sink->length] = character;
    sink->length++;
}

static void put_text(struct sink *sink, const char *text, size_t length) {
    if (sink->length < sink->room)
        memcpy(sink->buffer + sink->length, text,
               length < sink->room - sink->length ? length : sink->room - sink->length);
    sink->length += length;
}

static void put_many(struct sink *sink, char character, int64_t count) {
    while (count-- > 0)
        put(sink, character);
}

// Puts what goes ahead of `length` characters, and returns how many blanks go after them.
static int64_t begin_field(struct sink *sink, const struct conversion *conversion,
                           const char *prefix, size_t length) {
    int64_t spare = conversion->width - (int64_t)(strlen(prefix) + length);
    put_many(sink, ' ', conversion->is_left || conversion->has_zeros ? 0 : spare);
    put_text(sink, prefix, strlen(prefix));
    put_many(sink, '0', !conversion->is_left && conversion->has_zeros ? spare : 0);
    return conversion->is_left ? spare : 0;
}

static void put_word(struct sink *sink, struct conversion conversion, const char *prefix,
                     const char *text, size_t length) {
    conversion.has_zeros = false;
    int64_t after = begin_field(sink, &conversion, prefix, length);
    put_text(sink, text, length);
    put_many(sink, ' ', after);
}

static void put_integer(struct sink *sink, struct conversion conversion, const char *prefix,
                        uint64_t number, unsigned base) {
    char digits[24];
    int count =
        number || conversion.precision ? (int)(put_digits(digits, number, base) - digits) : 0;
    int zeros = conversion.precision > count ? conversion.precision - count : 0;
    if (base == 8 && conversion.is_alternative && !zeros && (number || !count))
        zeros = 1;
    conversion.has_zeros &= conversion.precision < 0;
    int64_t after = begin_field(sink, &conversion, prefix, (size_t)zeros + (size_t)count);
    put_many(sink, '0', zeros);
    for (int i = 0; i < count; i++)
        put(sink, (char)(conversion.letter == 'X' && digits[i] > '9' ? digits[i] - 32 : digits[i]));
    put_many(sink, ' ', after);
}

// `exponent` is empty for the style of %f.
static void put_decimal(struct sink *sink, const struct conversion *conversion, const char *sign,
                        const struct decimal *decimal, const char *exponent) {
    int point = *exponent ? 1 : decimal->point, first = point > 0 ? 0 : point - 1;
    int end = point + conversion->precision;
    bool has_point = conversion->precision || conversion->is_alternative;
    int64_t after =
        begin_field(sink, conversion, sign, (size_t)(end - first) + has_point + strlen(exponent));
    for (int i = first; i < end; i++) {
        put(sink, decimal_digit(decimal, i));
        if (i == point - 1 && has_point)
            put(sink, '.');
    }
    put_text(sink, exponent, strlen(exponent));
    put_many(sink, ' ', after);
}

// Turns %g into one of the others. Returns true for %e.
static bool choose_style(struct conversion *conversion, struct decimal *decimal) {
    int significant = conversion->precision ? conversion->precision : 1;
    decimal_round(decimal, significant);
    bool has_exponent = decimal->point < -3 || decimal->point > significant;
    int shown = conversion->is_alternative ? significant : decimal->count;
    shown -= has_exponent ? 1 : decimal->point;
    conversion->precision = shown > 0 ? shown : 0;
    return has_exponent;
}

// False if there is no memory for its digits.
__attribute__((noinline)) static bool put_double(struct sink *sink, struct conversion conversion,
                                                 double value) {
    const char *sign = __builtin_signbit(value) ? "-" : conversion.positive_sign;
    bool is_upper = conversion.letter < 'a';
    if (!__builtin_isfinite(value)) {
        put_word(sink, conversion, sign,
                 (is_upper ? "INFNAN" : "infnan") + (__builtin_isnan(value) ? 3 : 0), 3);
        return true;
    }
    char style = (char)(conversion.letter | 32), exponent[8] = "";
    struct scratch *scratch = scratch_take(exponent);
    if (!scratch)
        return false;
    struct decimal *decimal = (struct decimal *)scratch->bytes;
    decimal_of(value, decimal);
    if (conversion.precision < 0)
        conversion.precision = USUAL_PRECISION;
    bool has_exponent = style == 'g' ? choose_style(&conversion, decimal) : style == 'e';
    decimal_round(decimal, (has_exponent ? 1 : decimal->point) + conversion.precision);
    if (has_exponent) {
        int power = decimal->point > 0 ? decimal->point - 1 : 1 - decimal->point;
        exponent[0] = is_upper ? 'E' : 'e';
        exponent[1] = decimal->point > 0 ? '+' : '-';
        exponent[2] = '0';
        put_digits(exponent + (power < 10 ? 3 : 2), (uint64_t)power, 10);
    }
    put_decimal(sink, &conversion, sign, decimal, exponent);
    scratch_give(scratch);
    return true;
}

static int read_amount(const char **format, va_list *arguments) {
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    int amount = 0;
    for (; **format >= '0' && **format <= '9' && amount <= WIDEST; ++*format)
        amount = amount * 10 + **format - '0';
    return amount;
}

static void read_modifier(const char **format, va_list *arguments, struct conversion *out) {
    char letter = **format;
    *format += letter == 'L' && os_long_double_is_double(arguments);
    if (letter != 'h' && letter != 'l' && letter != 'j' && letter != 'z' && letter != 't')
        return;
    bool is_doubled = *++*format == letter && (letter == 'h' || letter == 'l');
    *format += is_doubled;
    out->is_long = letter == 'l' && !is_doubled;
    if (letter == 'h')
        out->integer_bytes = is_doubled ? sizeof(char) : sizeof(short);
    else
        out->integer_bytes = out->is_long ? sizeof(long) : sizeof(uint64_t);
}

// Leaves `format` at the letter. False if the field is absurdly wide.
static bool read_conversion(const char **format, va_list *arguments, struct conversion *out) {
    *out = (struct conversion){.positive_sign = "", .precision = -1};
    for (char flag; (flag = **format) && flag <= '0' && strchr("-0#+ ", flag); ++*format) {
        out->is_left |= flag == '-';
        out->has_zeros |= flag == '0';
        out->is_alternative |= flag == '#';
        if (flag == '+' || (flag == ' ' && !*out->positive_sign))
            out->positive_sign = flag == '+' ? "+" : " ";
    }
    int width = read_amount(format, arguments);
    if (**format == '.') {
        ++*format;
        out->precision = read_amount(format, arguments);
    }
    if (width < -WIDEST || width > WIDEST)
        return false;
    out->is_left |= width < 0;
    out->width = width < 0 ? -width : width;
    read_modifier(format, arguments, out);
    out->letter = **format;
    return out->precision <= WIDEST || out->letter == 's';
}

static void convert_integer(struct sink *sink, struct conversion conversion, va_list *arguments) {
    size_t bytes = conversion.integer_bytes ? conversion.integer_bytes : sizeof(int);
    uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
    uint64_t number =
        bytes > sizeof(int) ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned) & mask;
    char letter = conversion.letter;
    if (letter == 'd' || letter == 'i') {
        bool is_negative = number > mask / 2;
        put_integer(sink, conversion, is_negative ? "-" : conversion.positive_sign,
                    is_negative ? -number & mask : number, 10);
    } else if (letter == 'x' || letter == 'X') {
        const char *prefix = letter == 'x' ? "0x" : "0X";
        put_integer(sink, conversion, conversion.is_alternative && number ? prefix : "", number,
                    16);
    } else {
        put_integer(sink, conversion, "", number, letter == 'o' ? 8 : 10);
    }
}

static void convert_text(struct sink *sink, struct conversion conversion, const char *text) {
    size_t most = conversion.precision < 0 ? PTRDIFF_MAX : (size_t)conversion.precision;
    if (!text)
        text = most < sizeof "(null)" - 1 ? "" : "(null)";
    put_word(sink, conversion, "", text, strnlen(text, most));
}

static void convert_pointer(struct sink *sink, struct conversion conversion, const void *pointer) {
    if (pointer)
        put_integer(sink, conversion, "0x", (uintptr_t)pointer, 16);
    else
        put_word(sink, conversion, "", "(nil)", sizeof "(nil)" - 1);
}

static bool convert(struct sink *sink, struct conversion conversion, va_list *arguments) {
    char letter = conversion.letter;
    if (letter && strchr("diuxXo", letter))
        convert_integer(sink, conversion, arguments);
    else if (letter && strchr("fFeEgG", letter) &&
             (!conversion.integer_bytes || conversion.is_long))
        return put_double(sink, conversion, va_arg(*arguments, double));
    else if (letter == 's' && !conversion.integer_bytes)
        convert_text(sink, conversion, va_arg(*arguments, const char *));
    else if (letter == 'c' && !conversion.integer_bytes)
        put_word(sink, conversion, "", &(char){(char)va_arg(*arguments, int)}, 1);
    else if (letter == 'p')
        convert_pointer(sink, conversion, va_arg(*arguments, const void *));
    else if (letter == '%')
        put(sink, '%');
    else
        return false;
    return true;
}

int format_plainly(char *buffer, size_t size, const char *format, va_list arguments) {
    struct sink sink = {buffer, size - 1, 0};
    bool is_known = true;
    va_list rest;
    va_copy(rest, arguments);
    for (struct conversion conversion; is_known && *format; format++) {
        if (*format != '%') {
            put(&sink, *format);
            continue;
        }
        format++;
        is_known =
            read_conversion(&format, &rest, &conversion) && convert(&sink, conversion, &rest);
    }
    va_end(rest);
    buffer[sink.length < sink.room ? sink.length : sink.room] = '\0';
    return !is_known ? -1 : sink.length < INT32_MAX ? (int)sink.length : INT32_MAX;
}
