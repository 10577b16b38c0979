#include "record/function_filter.h"

#include "base/memory.h"
#include "patterns/glob.h"

bool function_filter_add(struct function_filter *filter, const char *list, struct error *error) {
    for (const char *next = list;; next++) {
        next += strspn(next, " ");
        size_t length = strcspn(next, ",");
        if (length == (size_t)(*next == '!'))
            return error_set(error, "'%.200s' has an empty pattern", list);
        ARRAY_PUSH(&filter->patterns, string_copy_bytes(next, length));
        if (!*(next += length))
            return true;
    }
}

static bool matches(const char *pattern, const char *name) {
    for (const char *end = name; (end = strchr(end, '(')); end++)
        if (glob_matches(pattern, name, (size_t)(end - name)))
            return true;
    return glob_matches(pattern, name, strlen(name));
}

bool function_filter_admits(const struct function_filter *filter, const char *name) {
    bool has_inclusions = false, is_included = false;
    ARRAY_EACH (pattern, &filter->patterns) {
        bool excludes = **pattern == '!', is_match = matches(*pattern + excludes, name);
        if (excludes && is_match)
            return false;
        has_inclusions |= !excludes;
        is_included |= is_match;
    }
    return is_included || !has_inclusions;
}

void function_filter_free(struct function_filter *filter) {
    ARRAY_EACH (pattern, &filter->patterns)
        free(*pattern);
    ARRAY_FREE(&filter->patterns);
}
