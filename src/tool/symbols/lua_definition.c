#include "symbols/lua_definition.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const char keyword[] = "function";

static bool is_in_name(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '.' ||
           character == ':' || character & 0x80;
}

static const char *find_keyword(const char *line, const char *from, const char *end) {
    for (const char *at = from; (at = strstr(at, keyword)) && at < end; at++)
        if ((at == line || (!is_in_name(at[-1]) && at[-1] != '"' && at[-1] != '\'')) &&
            !is_in_name(at[strlen(keyword)]))
            return at;
    return NULL;
}

static const char *before_blanks(const char *line, const char *end) {
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    return end;
}

// Of `a, b = 1, function()` it would be the wrong one, but that has a comma before the keyword.
static char *assigned_name(const char *line, const char *at) {
    const char *sign = before_blanks(line, at);
    if (sign == line || sign[-1] != '=')
        return NULL;
    const char *end = before_blanks(line, sign - 1), *start = end;
    while (start > line && is_in_name(start[-1]))
        start--;
    return start < end ? string_copy_bytes(start, (size_t)(end - start)) : NULL;
}

char *lua_defined_name(const char *line) {
    const char *comment = strstr(line, "--"), *end = comment ? comment : line + strlen(line);
    const char *at = find_keyword(line, line, end);
    if (!at || find_keyword(line, at + 1, end))
        return NULL;
    const char *name = at + strlen(keyword);
    name += strspn(name, " \t");
    size_t length = 0;
    while (is_in_name(name[length]))
        length++;
    return length ? string_copy_bytes(name, length) : assigned_name(line, at);
}

bool lua_defines_argument(const char *line) {
    const char *at = find_keyword(line, line, line + strlen(line));
    const char *end = at ? before_blanks(line, at) : line;
    return end > line && (end[-1] == '(' || end[-1] == ',');
}
