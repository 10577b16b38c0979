#include "trace/site_names.h"

#include "base/array.h"

#include <ctype.h>
#include <string.h>

// Where an operator's name that starts here ends, or NULL. Its brackets do not nest.
static const char *end_of_operator(const char *name, const char *at) {
    if (strncmp(at, "operator", strlen("operator")) != 0 || (at > name && !strchr(": ", at[-1])))
        return NULL;
    at += strlen("operator");
    if (!*at || isalnum((unsigned char)*at) || *at == '_')
        return NULL;
    return at + 1 + strcspn(at + 1, "(");
}

struct plain_name plain_name_of(const char *demangled) {
    static const char anonymous[] = "(anonymous namespace)";
    const char *start = demangled, *at = demangled, *stem_end = NULL, *end;
    for (int nesting = 0; *at && (nesting || *at != '(' || strstr(at, anonymous) == at);) {
        if (strncmp(at, anonymous, strlen(anonymous)) == 0) {
            at += strlen(anonymous);
        } else if (!nesting && (end = end_of_operator(demangled, at))) {
            at = end;
        } else {
            if (!nesting && *at == ' ')
                start = at + 1;
            if (!nesting && (*at == ' ' || *at == ':'))
                stem_end = NULL;
            else if (!nesting && !stem_end && (*at == '<' || *at == '['))
                stem_end = at;
            nesting += (strchr("<{[", *at) != NULL) - (strchr(">}]", *at) != NULL);
            at++;
        }
    }
    return (struct plain_name){start, (size_t)(at - start),
                               (size_t)((stem_end ? stem_end : at) - start)};
}

bool function_has_name(const char *demangled, const char *name) {
    if (strcmp(demangled, name) == 0)
        return true;
    if (!strstr(demangled, name) || !strchr(demangled, '('))
        return false;
    struct plain_name plain = plain_name_of(demangled);
    size_t length = strlen(name);
    return (length == plain.length || length == plain.stem_length) &&
           strncmp(plain.start, name, length) == 0;
}

// A symbol of Rust's may have dots of its own.
size_t lasting_name_length(const char *name) {
    static const char *const suffixes[] = {" [clone .", ".constprop.", ".isra.",     ".part.",
                                           ".cold",     ".llvm.",      ".lto_priv.", ".__uniq."};
    size_t length = strlen(name);
    for (size_t i = 0; strchr(name, '.') && i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name && (size_t)(suffix - name) < length)
            length = (size_t)(suffix - name);
    }
    return length;
}
