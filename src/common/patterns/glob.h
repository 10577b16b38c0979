// Shell patterns without libc's fnmatch, which may allocate. Code inside the program uses this.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

// Returns what follows the pattern's first element if that matches the character, or else NULL.
static inline const char *glob_step(const char *pattern, char character) {
    if (*pattern == '\\' && pattern[1])
        return pattern[1] == character ? pattern + 2 : NULL;
    if (*pattern != '[')
        return *pattern && (*pattern == '?' || *pattern == character) ? pattern + 1 : NULL;
    bool is_negated = pattern[1] == '!' || pattern[1] == '^', is_listed = false;
    for (pattern += 1 + is_negated; *pattern && *pattern != ']'; pattern++) {
        char first = *pattern;
        if (pattern[1] == '-' && pattern[2] && pattern[2] != ']')
            pattern += 2;
        is_listed |= character >= first && character <= *pattern;
    }
    return *pattern && is_listed != is_negated ? pattern + 1 : NULL;
}

// Whether the first `length` bytes of the text match. The pattern may have *, ?, [...] and \x.
static inline bool glob_matches(const char *pattern, const char *text, size_t length) {
    const char *after_star = NULL;
    for (size_t at = 0, star_end = 0; at < length || *pattern;) {
        const char *next = at < length && *pattern != '*' ? glob_step(pattern, text[at]) : NULL;
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = at;
        } else if (next) {
            pattern = next;
            at++;
        } else if (after_star && star_end < length) {
            pattern = after_star;
            at = ++star_end;
        } else {
            return false;
        }
    }
    return true;
}

// The same for a whole text and any of several patterns, with spaces between them.
static inline bool glob_list_matches(const char *patterns, const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    for (char pattern[64], *out = pattern;; patterns++) {
        if (*patterns && *patterns != ' ') {
            *out++ = *patterns;
            continue;
        }
        *out = '\0';
        if (glob_matches(pattern, text, length))
            return true;
        if (!*patterns)
            return false;
        out = pattern;
    }
}

// For the name of a module's file: "libz" is enough for libz.so.1 or libz.dll, and "" matches any.
static inline bool glob_matches_module(const char *pattern, const char *file) {
    const char *suffix = strstr(file, ".dll");
    suffix = suffix ? suffix : strstr(file, ".exe");
    suffix = suffix ? suffix : strstr(file, ".so");
    return !*pattern || glob_matches(pattern, file, strlen(file)) ||
           (suffix && glob_matches(pattern, file, (size_t)(suffix - file)));
}
