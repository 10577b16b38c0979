#include "base/text.h"
#include "os/host.h"

#include <stdio.h>

// What decode() gives for a byte that is not part of valid UTF-8.
enum { INVALID = 0x110000 };

// Reads one character of a string and returns its length, which is 1 for an invalid byte.
static size_t decode(const char *text, uint32_t *character) {
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *character = bytes[0] < 0x80 ? bytes[0] : INVALID;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 1;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < least_of_length[length] || value >= INVALID || is_surrogate)
        return 1;
    *character = value;
    return length;
}

// Line separators and the marks that change the writing direction count too.
static bool is_control(uint32_t character) {
    if (character < 0xa0)
        return character < 0x20 || character >= 0x7f;
    return character == 0x61c || character == 0x200e || character == 0x200f ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void put_escape(struct bytes *out, uint32_t character, uint8_t first_byte) {
    char escape[16];
    if (character == '\n' || character == '\r' || character == '\t')
        sprintf(escape, "\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
    else if (character < 0x80 || character == INVALID)
        sprintf(escape, "\\x%02x", first_byte);
    else
        sprintf(escape, "\\u%04x", character);
    bytes_put_text(out, escape);
}

void text_put_valid(struct bytes *out, const char *text) {
    for (const char *start = text;; start = ++text) {
        uint32_t character = 0;
        for (size_t length; *text && (length = decode(text, &character)) && character != INVALID;)
            text += length;
        bytes_put(out, start, (size_t)(text - start));
        if (!*text)
            return;
        put_escape(out, INVALID, (uint8_t)*text);
    }
}

void text_put_printable(struct bytes *out, const char *text) {
    const char *pending = text;
    while (*text) {
        uint32_t character;
        size_t length = decode(text, &character);
        if (character == INVALID || is_control(character)) {
            bytes_put(out, pending, (size_t)(text - pending));
            put_escape(out, character, (uint8_t)*text);
            pending = text + length;
        }
        text += length;
    }
    bytes_put(out, pending, (size_t)(text - pending));
}

char *text_printable(const char *text) {
    struct bytes printable = {0};
    text_put_printable(&printable, text);
    ARRAY_PUSH(&printable, '\0');
    return (char *)printable.items;
}

static bool is_ascii(const char *text) {
    while (*text && (uint8_t)*text < 0x80)
        text++;
    return !*text;
}

// The result is only for comparing. As in UTF-8, a character's first byte differs from its others.
static char *fold(const char *text) {
    enum { SHARP_S = 0xdf, REPLACEMENT = 0xfffd };
    uint8_t *folded = memory_zeroed(strlen(text) + 1, 4), *out = folded;
    while (*text) {
        uint32_t character;
        text += decode(text, &character);
        if (character >= 0x80)
            character = character == INVALID ? REPLACEMENT : host_character_fold(character);
        if (character == SHARP_S) {
            *out++ = 's';
            *out++ = 's';
        } else if (character < 0x80) {
            *out++ = (uint8_t)(character >= 'A' && character <= 'Z' ? character | 0x20 : character);
        } else {
            *out++ = (uint8_t)(0xc0 | character >> 18);
            for (int shift = 12; shift >= 0; shift -= 6)
                *out++ = 0x80 | (character >> shift & 0x3f);
        }
    }
    return (char *)folded;
}

static bool contains_folded(const char *text, const char *part) {
    if (is_ascii(part) && is_ascii(text))
        return strcasestr(text, part) != NULL;
    char *folded_text = fold(text), *folded_part = fold(part);
    bool contains = strstr(folded_text, folded_part) != NULL;
    free(folded_text);
    free(folded_part);
    return contains;
}

static char *without_angle_brackets(const char *text) {
    char *bare = string_copy(text), *out = bare;
    for (size_t depth = 0; *text; text++) {
        depth += *text == '<';
        if (!depth)
            *out++ = *text;
        depth -= depth && *text == '>';
    }
    *out = '\0';
    return bare;
}

bool text_contains(const char *text, const char *part) {
    if (contains_folded(text, part))
        return true;
    bool leaves_out_arguments =
        strchr(text, '<') && (strstr(part, "<…>") || (strstr(part, "::") && !strchr(part, '<')));
    if (!leaves_out_arguments)
        return false;
    char *bare_text = without_angle_brackets(text), *bare_part = without_angle_brackets(part);
    bool contains = contains_folded(bare_text, bare_part);
    free(bare_text);
    free(bare_part);
    return contains;
}

static size_t character_width(uint32_t character) {
    return character < 0x80 ? 1 : host_character_width(character);
}

size_t text_width(const char *printable) {
    size_t width = 0;
    while (*printable) {
        uint32_t character;
        printable += decode(printable, &character);
        width += character_width(character);
    }
    return width;
}

size_t text_fitting_length(const char *printable, size_t columns) {
    size_t length = 0, width = 0;
    while (printable[length]) {
        uint32_t character;
        size_t next = length + decode(printable + length, &character);
        width += character_width(character);
        if (width > columns)
            break;
        length = next;
    }
    return length;
}

void text_put_decimal(struct bytes *out, int64_t value, int decimals) {
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
        if (place && place == decimals)
            *--first = '.';
        *--first = (char)('0' + rest % 10);
    }
    if (value < 0)
        *--first = '-';
    bytes_put(out, first, (size_t)(digits + sizeof digits - first));
}

void text_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = string_vformat(format, arguments);
    va_end(arguments);
    struct bytes line = {0};
    text_put_printable(&line, "weft: ");
    text_put_printable(&line, message);
    ARRAY_PUSH(&line, '\n');
    host_write_error((const char *)line.items, line.count);
    ARRAY_FREE(&line);
    free(message);
}

static void put_json_escape(struct bytes *out, uint32_t character) {
    char escape[8] = {'\\', character == '\n' ? 'n' : (char)character};
    if (character != '"' && character != '\\' && character != '\n')
        snprintf(escape, sizeof escape, "\\u%04x",
                 character == INVALID ? 0xfffd : character & 0xffff);
    bytes_put_text(out, escape);
}

void text_put_json(struct bytes *out, const char *text) {
    const char *pending = text;
    ARRAY_PUSH(out, '"');
    while (*text) {
        if (*text > '"' && *text <= '~' && *text != '\\') {
            text++;
            continue;
        }
        uint32_t character;
        size_t length = decode(text, &character);
        if (character == '"' || character == '\\' || character == INVALID ||
            is_control(character)) {
            bytes_put(out, pending, (size_t)(text - pending));
            put_json_escape(out, character);
            pending = text + length;
        }
        text += length;
    }
    bytes_put(out, pending, (size_t)(text - pending));
    ARRAY_PUSH(out, '"');
}
