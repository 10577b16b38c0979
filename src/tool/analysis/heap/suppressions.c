#include "analysis/heap/suppressions.h"

#include "analysis/stack_walk.h"
#include "base/bytes.h"
#include "base/memory.h"

#include <fnmatch.h>
#include <stdio.h>

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define RULE_START "leak:"

static char *shell_pattern_of(const char *pattern) {
    struct bytes out = {0};
    if (*pattern == '^')
        pattern++;
    else
        ARRAY_PUSH(&out, '*');
    for (; *pattern && *pattern != '$'; pattern++) {
        if (strchr("?[\\", *pattern))
            ARRAY_PUSH(&out, '\\');
        ARRAY_PUSH(&out, (uint8_t)*pattern);
    }
    bytes_put_string(&out, *pattern ? "" : "*");
    return (char *)out.items;
}

static char *trim(char *line) {
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    for (size_t length = strlen(line); length && strchr(BLANKS, line[length - 1]);)
        line[--length] = '\0';
    return line;
}

static bool add_rule(struct suppressions *rules, char *line) {
    if (!*line || *line == '#')
        return true;
    if (strncmp(line, RULE_START, strlen(RULE_START)) != 0)
        return false;
    const char *pattern = trim(line + strlen(RULE_START));
    if (*pattern)
        ARRAY_PUSH(rules, (struct suppression){string_copy(pattern), shell_pattern_of(pattern)});
    return *pattern;
}

bool suppressions_read(struct suppressions *rules, const char *path, struct error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return error_set_errno(error, "cannot open %s", path);
    char *line = NULL;
    bool is_valid = true;
    for (size_t room = 0, number = 1; is_valid && getline(&line, &room, file) >= 0; number++)
        if (!add_rule(rules, trim(line)))
            is_valid = error_set(error, "%s:%zu: '%.100s' is not a rule such as leak:load_fonts",
                                 path, number, trim(line));
    if (is_valid && ferror(file))
        is_valid = error_set_errno(error, "cannot read %s", path);
    free(line);
    fclose(file);
    return is_valid;
}

static bool matches(const struct suppression *rule, const char *name) {
    return *name && fnmatch(rule->shell_pattern, name, 0) == 0;
}

size_t suppressions_match(const struct suppressions *rules, const struct trace *trace,
                          uint32_t stack) {
    for (struct stack_walk walk = stack_walk_of(trace, stack);
         rules->count && stack_walk_next(&walk);)
        ARRAY_EACH (rule, rules)
            if (matches(rule, walk.symbol->function) || matches(rule, walk.symbol->file) ||
                matches(rule, walk.module))
                return (size_t)(rule - rules->items);
    return rules->count;
}

void suppressions_free(struct suppressions *rules) {
    ARRAY_EACH (rule, rules) {
        free(rule->pattern);
        free(rule->shell_pattern);
    }
    ARRAY_FREE(rules);
}
