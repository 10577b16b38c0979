// weft report: reads the options, and runs one of the reports under reports/.
#include "cli/reports/report.h"
#include "analysis/selection.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/options.h"

#include <stdio.h>

enum { TAKES_SORT = 1, TAKES_TREE = 2 };

struct report_kind {
    const char *name;
    void (*run)(struct report *report);
    const char *purpose;
    const char *const *tables; // that CSV can show, the usual one first
    unsigned takes;
};

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct report_kind kinds[] = {
    {"summary", report_summary, "how it ended, what was lost, and the top of each report",
     WORDS("all", "processes", "last_moments", "zones", "frames", "functions", "counters",
           "losses"),
     0},
    {"zones", report_zones, "count, total, self and percentiles of each zone",
     WORDS("zones", "losses"), TAKES_SORT},
    {"frames", report_frames, "percentiles, and the slowest frames with what filled them",
     WORDS("frames", "slowest", "losses"), 0},
    {"cpu", report_cpu, "CPU samples by function, call path, thread and zone",
     WORDS("functions", "threads", "zones", "losses"), TAKES_SORT | TAKES_TREE},
    {"waits", report_waits, "where threads were blocked or preempted, and who woke them",
     WORDS("blocked", "idle", "threads", "losses"), TAKES_TREE},
};

struct words {
    const char **items;
    size_t count, capacity;
};

struct request {
    const struct report_kind *kind;
    struct report report;
    struct words threads;
    enum format format;
    const char *table;
    int order, tree;    // -1 if not given
    double least_share; // likewise
};

static const char *const orders[] = {
    [ZONES_BY_SELF] = "self", [ZONES_BY_TOTAL] = "total", [ZONES_BY_COUNT] = "count",
    [ZONES_BY_MEAN] = "mean", [ZONES_BY_MAX] = "max",     NULL};

static bool option_order(const char *value, void *target, struct error *error) {
    return parse_choice(value, orders, target, error);
}

static bool option_tree(const char *value, void *target, struct error *error) {
    return parse_choice(value, WORDS([TREE_TOP_DOWN] = "top-down", [TREE_BOTTOM_UP] = "bottom-up"),
                        target, error);
}

static bool option_thread(const char *value, void *target, struct error *error) {
    const char *name;
    if (!option_text(value, &name, error))
        return false;
    ARRAY_PUSH((struct words *)target, name);
    return true;
}

static bool option_limit(const char *value, void *target, struct error *error) {
    int64_t limit = INT32_MAX;
    if (strcmp(value, "all") != 0 && !parse_integer(value, 1, INT32_MAX, &limit, error))
        return error_set(error, "'%.200s' is not 'all' or a whole number from 1 up", value);
    *(size_t *)target = (size_t)limit;
    return true;
}

static bool option_percent(const char *value, void *target, struct error *error) {
    size_t length = strspn(value, "0123456789.");
    char *end;
    double percent = strtod(value, &end);
    *(double *)target = percent / 100;
    return (length && end == value + length && (!*end || strcmp(end, "%") == 0) &&
            percent <= 100) ||
           error_set(error, "'%.200s' is not a percentage, such as 0.5%%", value);
}

static void print_kinds(void) {
    puts("\nReports:");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        printf("  %-10s %s\n", kinds[i].name, kinds[i].purpose);
    puts("\nA TIME counts from the start of the recording, as in 250ms or 1.5s.");
}

static const struct report_kind *find_kind(const char *name, struct error *error) {
    const char *names[COUNT_OF(kinds) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        names[i] = kinds[i].name;
    int index;
    struct error cause;
    if (parse_choice(name, names, &index, &cause))
        return &kinds[index];
    error_set(error, "unknown report: %.900s", cause.message);
    return NULL;
}

static bool take_operands(struct request *request, const struct operands *operands,
                          struct error *error) {
    if (operands->count > 2)
        return error_set(error, "unexpected '%.200s': give one trace file", operands->words[2]);
    if (!operands->count || (operands->count == 1 && find_kind(operands->words[0], error)))
        return error_set(error, "give a trace file");
    const struct report_kind *kind =
        operands->count == 2 ? find_kind(operands->words[0], error) : kinds;
    if (!kind)
        return false;
    request->kind = kind;
    request->report.path = operands->words[operands->count - 1];
    return true;
}

static bool choose_table(struct request *request, struct error *error) {
    const char *const *tables = request->kind->tables;
    int index = 0;
    struct error cause;
    if (request->table && request->format != FORMAT_CSV)
        return error_set(error, "--table goes with --format csv");
    if (request->table && !parse_choice(request->table, tables, &index, &cause))
        return error_set(error, "--table: %.900s", cause.message);
    request->table = strcmp(tables[index], "all") == 0 ? NULL : tables[index];
    if (request->tree >= 0 && index == 0)
        request->table = "tree";
    return true;
}

static bool check_options(struct request *request, struct error *error) {
    struct report *report = &request->report;
    const struct report_kind *kind = request->kind;
    if (report->filter.from_ns >= report->filter.to_ns)
        return error_set(error, "--from must be earlier than --to");
    if (request->order >= 0 && !(kind->takes & TAKES_SORT))
        return error_set(error, "the %s report has no --sort", kind->name);
    if (request->order > ZONES_BY_TOTAL && kind->run != report_zones)
        return error_set(error, "the %s report sorts by self or total", kind->name);
    if (request->tree >= 0 && !(kind->takes & TAKES_TREE))
        return error_set(error, "the %s report has no --tree", kind->name);
    if (request->tree < 0 && (request->least_share >= 0 || report->tree_levels))
        return error_set(error, "--min-share and --depth go with --tree");
    report->order = request->order < 0 ? ZONES_BY_SELF : (enum zone_order)request->order;
    report->wants_tree = request->tree >= 0;
    report->tree = request->tree == TREE_BOTTOM_UP ? TREE_BOTTOM_UP : TREE_TOP_DOWN;
    report->least_share = request->least_share < 0 ? 0.01 : request->least_share;
    return choose_table(request, error);
}

static bool select_threads(struct request *request, bool *threads) {
    struct report *report = &request->report;
    ARRAY_EACH (name, &request->threads) {
        report->filter.threads = threads;
        if (!select_threads_named(report->trace, *name, threads)) {
            text_say("no thread is named '%s' (weft query %s 'SELECT tid, name FROM threads' lists "
                     "them)",
                     *name, text_of_path(report));
            return false;
        }
    }
    return true;
}

static void print_report(const struct request *request, struct report *report) {
    int64_t end_ns = trace_end_ns(report->trace);
    if (report->filter.from_ns > end_ns)
        text_say("warning: --from is past the end of the trace, at %s",
                 format_duration(end_ns).text);
    report->out = document_open(request->format, request->table);
    document_begin_object(report->out, NULL);
    request->kind->run(report);
    document_end(report->out);
    document_close(report->out);
}

static int run_request(struct request *request) {
    struct report *report = &request->report;
    report->trace = input_open(report->path);
    if (!report->trace)
        return EXIT_FAILURE;
    bool *threads = select_no_threads(report->trace);
    bool is_selected = select_threads(request, threads);
    if (is_selected)
        print_report(request, report);
    free(threads);
    forget_texts(report);
    ARRAY_FREE(&report->texts);
    input_close(report->trace);
    return is_selected ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_report(int argc, char **argv) {
    struct request request = {.kind = kinds,
                              .report.filter = TRACE_EVERYTHING,
                              .order = -1,
                              .tree = -1,
                              .least_share = -1};
    struct report *report = &request.report;
    const struct cli_option options[] = {
        {"from", 0, "TIME", "leave out what starts earlier", option_duration,
         &report->filter.from_ns},
        {"to", 0, "TIME", "leave out what starts then or later", option_duration,
         &report->filter.to_ns},
        {"thread", 0, "NAME", "only this name, tid or 'pattern*'; may be repeated", option_thread,
         &request.threads},
        {"top", 0, "N", "rows in each list, or 'all'", option_limit, &report->top},
        {"sort", 0, "KEY", "self or total; for zones also count, mean or max", option_order,
         &request.order},
        {"tree", 0, "DIRECTION", "a call tree: top-down or bottom-up", option_tree, &request.tree},
        {"min-share", 0, "PERCENT", "the smallest path that a tree shows (1%)", option_percent,
         &request.least_share},
        {"depth", 0, "N", "levels that a tree shows, or 'all'", option_limit, &report->tree_levels},
        {"format", 0, "FORMAT", "text (the default), json or csv", option_format, &request.format},
        {"table", 0, "NAME", "which of a report's tables CSV shows", option_text, &request.table},
    };
    const struct syntax syntax = {
        .command = "report",
        .usage = "[REPORT] FILE [OPTIONS]",
        .description = "Prints a report of a trace: the summary, unless another is named.",
        .options = options,
        .option_count = COUNT_OF(options),
        .print_more_help = print_kinds,
    };
    struct operands operands;
    struct error error;
    int status;
    if (options_parse(&syntax, argc, argv, &operands, &status))
        status = take_operands(&request, &operands, &error) && check_options(&request, &error)
                     ? run_request(&request)
                     : usage_error(&syntax, "%s", error.message);
    ARRAY_FREE(&request.threads);
    return status;
}
