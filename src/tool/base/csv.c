#include "base/csv.h"

#include "base/text.h"
#include "base/units.h"

// Spreadsheets skip blanks before they look for a formula.
static bool looks_like_formula(const char *text) {
    char first = text[strspn(text, " \n")];
    return first && strchr("=+-@", first);
}

// Quotes can hold a line break, so that is the one control character which stays as it is.
static void put_quoted(struct bytes *out, const char *text) {
    for (size_t length; text[length = strcspn(text, "\n\"")]; text += length + 1) {
        char *part = string_copy_bytes(text, length);
        text_put_printable(out, part);
        bytes_put_text(out, text[length] == '"' ? "\"\"" : "\n");
        free(part);
    }
    text_put_printable(out, text);
}

static void put_text(struct bytes *out, const char *text) {
    // Some spreadsheets split at semicolons, where a formula could start unguarded.
    bool quoted = !*text || strpbrk(text, ",;\"\n");
    if (quoted)
        ARRAY_PUSH(out, '"');
    if (looks_like_formula(text))
        ARRAY_PUSH(out, '\'');
    put_quoted(out, text);
    if (quoted)
        ARRAY_PUSH(out, '"');
}

void csv_put_value(struct bytes *out, struct value value, bool is_alone) {
    if (value.type == VALUE_TEXT)
        put_text(out, value.text);
    else if (value.type == VALUE_INTEGER)
        text_put_decimal(out, value.integer, 0);
    else if (value.type == VALUE_REAL)
        bytes_put_text(out, format_real(value.real).text);
    else if (value.type == VALUE_BOOLEAN)
        bytes_put_text(out, value.integer ? "true" : "false");
    else if (is_alone) // readers skip an empty line
        bytes_put_text(out, "\"\"");
}
