// The command line of one command: its options, its help, and the errors of its usage.
#pragma once

#include "base/units.h"

#include <stddef.h>

enum { EXIT_USAGE = 2 };

struct cli_option {
    const char *name; // without the dashes
    char letter;      // or 0
    const char *
        value_name; // as the help shows it; NULL if the option takes no value; in [] if it need not
    const char *help;
    // Stores the value, which is NULL if there is none. The option's name is added to the error.
    bool (*parse)(const char *value, void *target, struct error *error);
    void *target;
};

// Parsers, with the type of their target.
bool option_flag(const char *value, void *target, struct error *error);     // bool
bool option_text(const char *value, void *target, struct error *error);     // const char *
bool option_duration(const char *value, void *target, struct error *error); // int64_t
bool option_limit(const char *value, void *target, struct error *error);    // size_t; takes "all"
bool option_percent(const char *value, void *target, struct error *error);  // double, from 0 to 1
bool option_growth(const char *value, void *target, struct error *error);   // the same, or above 1
bool option_words(const char *value, void *target, struct error *error);    // struct words
bool option_paths(const char *value, void *target, struct error *error);    // the same, but not "-"

// The values of an option that may be repeated. Release with ARRAY_FREE().
struct words {
    const char **items;
    size_t count, capacity;
};

struct syntax {
    const char *command;     // "report"
    const char *usage;       // what follows the command's name
    const char *description; // a paragraph for the help
    const struct cli_option *options;
    size_t option_count;
    void (*print_more_help)(void); // or NULL
    bool options_come_first;       // all from the first operand on is an operand
    int usage_status;              // the exit status of wrong usage; 0 means EXIT_USAGE
};

// Points into `argv`, and ends with NULL like it.
struct operands {
    char **words;
    int count;
};

// Takes `--name value`, `--name=value`, `-n value` and `-nvalue`; `--` ends the options. Reorders
// `argv`. False means exit with `*status`: the help, or one line on what is wrong, was printed.
bool options_parse(const struct syntax *syntax, int argc, char **argv, struct operands *operands,
                   int *status);

// The same, and then `check` takes the operands into the request. Its error is one of usage.
bool options_parse_checked(const struct syntax *syntax, int argc, char **argv,
                           bool (*check)(void *request, const struct operands *, struct error *),
                           void *request, int *status);

// Prints one line and returns the exit status of wrong usage.
int usage_error(const struct syntax *syntax, const char *format, ...) PRINTF_LIKE(2, 3);
