#include "analysis/calls/call_text.h"

#include "analysis/calls/gl_constants.h"
#include "base/array.h"
#include "base/bytes.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct call_arguments call_arguments_of(const struct trace *trace, const struct trace_call *call) {
    const char *signature = trace_site(trace, call->site)->function;
    signature += strcspn(signature, ",");
    return (struct call_arguments){signature + (*signature == ','), call->arguments};
}

static struct text_span take_until(const char **text, const char *ends) {
    struct text_span span = {*text, (int)strcspn(*text, ends)};
    *text += span.length;
    return span;
}

static bool unpack_string(const char **packed, struct call_value *value) {
    value->reading =
        value->bits <= CALL_STRING_CUT ? (enum call_string)value->bits : CALL_STRING_UNREAD;
    if (!call_unpack_number(packed, &value->bits))
        return false;
    if (value->reading != CALL_STRING_UNREAD) {
        value->string = (struct text_span){
            *packed, (int)strnlen(*packed, min_u64(value->bits, CALL_MAX_MARK_TEXT_BYTES))};
        *packed += value->string.length;
    }
    return true;
}

bool call_arguments_next(struct call_arguments *arguments, struct call_value *value) {
    const char **signature = &arguments->signature;
    if (!**signature)
        return false;
    *value = (struct call_value){.type = (enum call_type) * (*signature)++};
    value->group = take_until(signature, " ,");
    *signature += **signature == ' ';
    value->name = take_until(signature, ",");
    *signature += **signature == ',';
    if (!call_unpack_number(&arguments->packed, &value->bits))
        return false;
    if (value->type == CALL_FLOAT)
        value->bits = call_turn_float(value->bits);
    if (call_type_is_signed(value->type))
        value->bits = (uint64_t)zigzag_decode(value->bits);
    return !call_type_is_string(value->type) || unpack_string(&arguments->packed, value);
}

static int compare_constant(const struct gl_constant *row, struct text_span group, uint32_t value) {
    int order = strncmp(row->group, group.start, (size_t)group.length);
    return order ? order : row->group[group.length] ? 1 : COMPARE(row->value, value);
}

static const char *find_constant(struct text_span group, uint32_t value) {
    const struct gl_constant *rows = gl_constants.rows;
    size_t at =
        PARTITION_POINT(i, 0, gl_constants.count, compare_constant(&rows[i], group, value) < 0);
    return at < gl_constants.count && !compare_constant(&rows[at], group, value) ? rows[at].name
                                                                                 : NULL;
}

// The registry's groups are not complete.
static const char *enum_name(const struct call_value *value) {
    const char *name = find_constant(value->group, (uint32_t)value->bits);
    bool is_other =
        strncmp(value->group.start, "EGL", 3) == 0 || strncmp(value->group.start, "Vk", 2) == 0;
    return name || is_other ? name
                            : find_constant((struct text_span){"", 0}, (uint32_t)value->bits);
}

// Adds to a text of CALL_TEXT_BYTES, as far as there is room.
PRINTF_LIKE(2, 3) static void append(char *text, const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, CALL_TEXT_BYTES - length, format, arguments);
    va_end(arguments);
}

static void append_mask(char *text, const struct call_value *value) {
    uint32_t rest = (uint32_t)value->bits;
    const char *whole = find_constant(value->group, rest), *separator = "";
    for (uint32_t bit = 1; bit && !whole && value->group.length; bit <<= 1) {
        const char *name = rest & bit ? find_constant(value->group, bit) : NULL;
        if (name) {
            append(text, "%s%s", separator, name);
            separator = " | ";
            rest &= ~bit;
        }
    }
    if (whole)
        append(text, "%s", whole);
    else if (rest || !*separator)
        append(text, "%s%#x", separator, rest);
}

static double real_of(const struct call_value *value) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } real = {value->bits};
    return value->type == CALL_FLOAT ? real.narrow : real.wide;
}

static void append_pointer(char *text, uint64_t address) {
    if (address)
        append(text, "%#" PRIx64, address);
    else
        append(text, "NULL");
}

static void append_value(char *text, const struct call_value *value) {
    switch (value->type) {
    case CALL_ENUM:
        if (enum_name(value))
            append(text, "%s", enum_name(value));
        else
            append(text, value->bits < 0x200 ? "%u" : "%#x", (uint32_t)value->bits);
        break;
    case CALL_MASK:
        append_mask(text, value);
        break;
    case CALL_STRING:
    case CALL_COUNTED_STRING:
    case CALL_POINTER:
        if (value->reading == CALL_STRING_UNREAD)
            append_pointer(text, value->bits);
        else
            append(text, "\"%.*s\"%s", value->string.length, value->string.start,
                   value->reading == CALL_STRING_CUT ? "..." : "");
        break;
    case CALL_FLOAT:
    case CALL_DOUBLE:
        append(text, "%.*g", value->type == CALL_FLOAT ? 7 : 15, real_of(value));
        break;
    case CALL_BOOL:
        append(text, value->bits ? "true" : "false");
        break;
    case CALL_HEX:
        append(text, "%#" PRIx64, value->bits);
        break;
    case CALL_OCTAL:
        append(text, "%#" PRIo64, value->bits);
        break;
    default:
        append(text, call_type_is_signed(value->type) ? "%" PRId64 : "%" PRIu64, value->bits);
    }
}

struct value call_arguments_text(const struct trace *trace, const struct trace_call *call,
                                 char text[static CALL_TEXT_BYTES]) {
    struct call_arguments arguments = call_arguments_of(trace, call);
    *text = '\0';
    for (struct call_value value; call_arguments_next(&arguments, &value);) {
        append(text, "%s%.*s%s", *text ? ", " : "", value.name.length, value.name.start,
               value.name.length ? "=" : "");
        append_value(text, &value);
    }
    return *trace_site(trace, call->site)->function ? value_text(text) : value_null();
}

struct value call_result(const struct trace *trace, const struct trace_call *call,
                         char text[static CALL_TEXT_BYTES]) {
    struct call_value value;
    if (!call_arguments_next(
            &(struct call_arguments){trace_site(trace, call->site)->function, call->result},
            &value))
        return value_null();
    *text = '\0';
    if (call_type_is_real(value.type))
        return value_real(real_of(&value));
    if (value.reading != CALL_STRING_UNREAD)
        append(text, "%.*s", value.string.length, value.string.start);
    else if (value.type == CALL_MASK || (value.type == CALL_SIZE && value.bits > INT64_MAX) ||
             (value.type == CALL_ENUM && enum_name(&value)))
        append_value(text, &value);
    else
        return value_integer((int64_t)value.bits);
    return value_text(text);
}
