#include "cli/options.h"

#include "base/numbers.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/offers.h"

#include <stdio.h>

bool option_flag(const char *value, void *target, struct error *error) {
    (void)value, (void)error;
    *(bool *)target = true;
    return true;
}

bool option_text(const char *value, void *target, struct error *error) {
    *(const char **)target = value;
    return *value || error_set(error, "the value is empty");
}

bool option_duration(const char *value, void *target, struct error *error) {
    return parse_duration(value, target, error);
}

bool option_words(const char *value, void *target, struct error *error) {
    const char *name;
    if (!option_text(value, &name, error))
        return false;
    ARRAY_PUSH((struct words *)target, name);
    return true;
}

bool option_paths(const char *value, void *target, struct error *error) {
    return path_is_dash(value)
               ? error_set(
                     error,
                     "- is standard input, which will not do here; a file of that name is ./-")
               : option_words(value, target, error);
}

bool option_limit(const char *value, void *target, struct error *error) {
    int64_t limit = INT32_MAX;
    if (strcmp(value, "all") != 0 && !parse_integer(value, 1, INT32_MAX, &limit, error))
        return error_set(error, "'%.200s' is not 'all' or a whole number from 1 up", value);
    *(size_t *)target = (size_t)limit;
    return true;
}

bool option_growth(const char *value, void *target, struct error *error) {
    size_t length = strspn(value, "0123456789.");
    char *end;
    double percent = strtod(value, &end);
    *(double *)target = percent / 100;
    return (length && end == value + length && (!*end || strcmp(end, "%") == 0)) ||
           error_set(error, "'%.200s' is not a percentage, such as 0.5%%", value);
}

bool option_percent(const char *value, void *target, struct error *error) {
    return option_growth(value, target, error) &&
           (*(double *)target <= 1 ||
            error_set(error, "'%.200s' is not a percentage of at most 100%%", value));
}

static char *form_of(const struct cli_option *option) {
    return string_format("--%s %s", option->name, option->value_name ? option->value_name : "");
}

static int width_of_forms(const struct syntax *syntax) {
    size_t width = strlen("--help ");
    for (size_t i = 0; i < syntax->option_count; i++) {
        char *form = form_of(&syntax->options[i]);
        width = max_u64(width, strlen(form));
        free(form);
    }
    return (int)width;
}

// The completions and the manual page read these lines.
static void print_option_help(const struct cli_option *option, int width) {
    char letter[] = {'-', option->letter, ',', '\0'}, *form = form_of(option);
    printf("  %-3s %-*s  %s\n", option->letter ? letter : "", width, form, option->help);
    free(form);
}

static void print_help(const struct syntax *syntax) {
    int width = width_of_forms(syntax);
    printf("Usage: weft %s %s\n\n%s\n\nOptions:\n", syntax->command, syntax->usage,
           syntax->description);
    for (size_t i = 0; i < syntax->option_count; i++)
        if (system_offers(syntax->command, syntax->options[i].name))
            print_option_help(&syntax->options[i], width);
    print_option_help(&(struct cli_option){.name = "help", .letter = 'h', .help = "show this help"},
                      width);
    if (syntax->print_more_help)
        syntax->print_more_help();
}

int usage_error(const struct syntax *syntax, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = string_vformat(format, arguments);
    va_end(arguments);
    text_say("%s (see 'weft help %s')", cause, syntax->command);
    free(cause);
    return syntax->usage_status ? syntax->usage_status : EXIT_USAGE;
}

// `*value` becomes the value that is attached to the word, or NULL.
static const struct cli_option *find_option(const struct syntax *syntax, const char *word,
                                            const char **value) {
    bool is_long = word[1] == '-';
    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    *value = is_long ? (name[length] ? name + length + 1 : NULL) : (*name ? name : NULL);
    for (size_t i = 0; i < syntax->option_count; i++) {
        const struct cli_option *option = &syntax->options[i];
        if (is_long ? strncmp(option->name, name, length) == 0 && !option->name[length]
                    : option->letter == word[1])
            return option;
    }
    return NULL;
}

// Whether only options lie between here and a "--".
static bool precedes_command(const struct syntax *syntax, char **words) {
    for (const char *value; *words && strcmp(*words, "--") != 0; words++) {
        const struct cli_option *option =
            **words == '-' && (*words)[1] ? find_option(syntax, *words, &value) : NULL;
        if (!option)
            return false;
        words += option->value_name && !value && words[1] && strcmp(words[1], "--") != 0;
    }
    return *words;
}

// Consumes the option at `**words` and leaves `*words` at the last word that it used.
static bool take_option(const struct syntax *syntax, char ***words, struct error *error) {
    const char *word = **words, *value;
    const struct cli_option *option = find_option(syntax, word, &value);
    if (!option)
        return error_set(error, "unknown option '%s'", word);
    int name_length = word[1] == '-' ? (int)strcspn(word, "=") : 2;
    if (value && !option->value_name)
        return error_set(error, "%.*s takes no value", name_length, word);
    struct error cause;
    if (!value && option->value_name && strchr(option->value_name, '\0')[-1] == ']') {
        // The next word may be a command. It is the value if it makes sense as one, or stands like
        // one.
        const char *next = (*words)[1];
        if (next && *next != '-' && option->parse(next, option->target, &cause))
            return ++*words;
        if (next && *next != '-' && !strchr(next, '/') &&
            (strchr(next, ',') || precedes_command(syntax, *words + 2)))
            value = *++*words;
    } else if (!value && option->value_name) {
        value = *++*words;
        if (!value)
            return error_set(error, "%s needs a value: %s", word, option->value_name);
    }
    return option->parse(value, option->target, &cause) ||
           error_set(error, "%.*s: %.900s", name_length, word, cause.message);
}

// SQL may start with a "-- comment".
static bool is_option(const char *word) {
    return word[0] == '-' && word[1] && strncmp(word, "-- ", 3) != 0;
}

bool options_parse(const struct syntax *syntax, int argc, char **argv, struct operands *operands,
                   int *status) {
    *operands = (struct operands){argv + 1, 0};
    bool options_ended = false;
    struct error error;
    for (char **word = argv + 1; word < argv + argc && *word; word++) {
        if (options_ended || !is_option(*word)) {
            operands->words[operands->count++] = *word;
            options_ended |= syntax->options_come_first;
        } else if (strcmp(*word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            print_help(syntax);
            *status = 0;
            return false;
        } else if (!take_option(syntax, &word, &error)) {
            *status = usage_error(syntax, "%s", error.message);
            return false;
        }
    }
    operands->words[operands->count] = NULL;
    return true;
}

bool options_parse_checked(const struct syntax *syntax, int argc, char **argv,
                           bool (*check)(void *request, const struct operands *, struct error *),
                           void *request, int *status) {
    struct operands operands;
    struct error error;
    if (!options_parse(syntax, argc, argv, &operands, status))
        return false;
    if (check(request, &operands, &error))
        return true;
    *status = usage_error(syntax, "%s", error.message);
    return false;
}
