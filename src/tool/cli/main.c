#include "base/text.h"
#include "cli/commands.h"
#include "cli/offers.h"
#include "cli/options.h"
#include "os/host.h"

#include <errno.h>
#include <stdio.h>

struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *purpose;
};

static const struct command commands[] = {
    {"record", command_record, "run a program and write a trace of it"},
    {"doctor", command_doctor,
     "say what this machine and user can record, or find clashing symbols"},
    {"report", command_report, "say where the time went"},
    {"why", command_why, "follow a slow request, frame or command to its cause"},
    {"annotate", command_annotate, "show a function's lines or instructions, with their samples"},
    {"view", command_view, "explore a trace in a browser"},
    {"query", command_query, "run SQL on a trace"},
    {"diff", command_diff, "compare two traces, or two sets of runs"},
    {"cut", command_cut, "write a range of time as a trace of its own"},
    {"merge", command_merge, "write several traces, also of several hosts, as one"},
    {"export", command_export, "write a trace in another tool's format"},
    {"import", command_import, "make a trace from another tool's file"},
    {"symbolize", command_symbolize, "add names and lines to a trace, from files with symbols"},
};

static void print_help(FILE *out) {
    fputs("weft, a tracing profiler for native programs\n\n"
          "Usage: weft COMMAND [ARGUMENTS]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (system_offers(commands[i].name, NULL))
            fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].purpose);
    fputs("  help       show the options of a command\n\n"
          "To begin:\n"
          "  weft record -- ./program\n"
          "  weft report trace.weft\n\n"
          "'weft --version' prints the version.\n",
          out);
}

static int run_command(int argc, char **argv) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, argv[0]) == 0)
            return commands[i].run(argc, argv);
    text_say("unknown %s '%s' (see 'weft help')", argv[0][0] == '-' ? "option" : "command",
             argv[0]);
    return EXIT_USAGE;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("weft " WEFT_VERSION);
        return EXIT_SUCCESS;
    }
    if (!asks_for_help(argv[1]))
        return run_command(argc - 1, argv + 1);
    if (argc > 2 && !asks_for_help(argv[2]))
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    print_help(stdout);
    return EXIT_SUCCESS;
}

// A report that a full disk cut short must not pass for a whole one.
static int check_output(int status) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    text_say("cannot write the output: %s", strerror(errno));
    return status ? status : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    host_start(&argc, &argv);
    return check_output(dispatch(argc, argv));
}
