#include "output/abbreviation.h"

#include "base/text.h"

#include <ctype.h>

// The bracket that closes the one at `open`, or NULL.
static const char *closing_bracket(const char *open) {
    for (size_t depth = 0; *open; open++) {
        depth += *open == '<';
        if (*open == '>' && open[-1] != '-' && !--depth)
            return open;
    }
    return NULL;
}

static bool opens_arguments(const char *text, const char *place) {
    size_t before = (size_t)(place - text), length = strlen("operator");
    bool is_operator = before >= length && strncmp(place - length, "operator", length) == 0;
    return *place == '<' && before && (isalnum((unsigned char)place[-1]) || place[-1] == '_') &&
           !is_operator;
}

static char *without_template_arguments(const char *text) {
    struct bytes out = {0};
    const char *place = text;
    for (const char *close = text; *place && close; place++) {
        ARRAY_PUSH(&out, (uint8_t)*place);
        if (opens_arguments(text, place) && (close = closing_bracket(place)) && close > place + 2) {
            bytes_put_text(&out, "…>");
            place = close;
        }
    }
    bytes_put_string(&out, place);
    return (char *)out.items;
}

static bool fits(const char *text, size_t columns) {
    return !text[text_fitting_length(text, columns)];
}

char *abbreviate(const char *printable, size_t columns) {
    if (fits(printable, columns))
        return string_copy(printable);
    char *brief = without_template_arguments(printable);
    if (fits(brief, columns))
        return brief;
    char *cut = string_format("%.*s…", (int)text_fitting_length(brief, columns - 1), brief);
    free(brief);
    return cut;
}
