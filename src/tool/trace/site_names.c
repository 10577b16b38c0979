#include "trace/site_names.h"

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

bool site_has_name(const struct trace_site *site, const char *name) {
    if (strcmp(site->name, name) == 0)
        return true;
    if (!strstr(site->name, name) || !strchr(site->name, '('))
        return false;
    struct plain_name plain = plain_name_of(site->name);
    size_t length = strlen(name);
    return (length == plain.length || length == plain.stem_length) &&
           strncmp(plain.start, name, length) == 0;
}
