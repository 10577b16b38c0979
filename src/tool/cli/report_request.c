#include "cli/report_request.h"

#include <stdio.h>
#include <string.h>

static const char *const orders[] = {[ZONES_BY_SELF] = "self",
                                     [ZONES_BY_TOTAL] = "total",
                                     [ZONES_BY_COUNT] = "count",
                                     [ZONES_BY_MEAN] = "mean",
                                     [ZONES_BY_MAX] = "max",
                                     [ZONES_BY_BYTES] = "bytes",
                                     NULL};

static bool option_order(const char *value, void *target, struct error *error) {
    return parse_choice(value, orders, target, error);
}

static bool option_tree(const char *value, void *target, struct error *error) {
    return parse_choice(value, WORDS([TREE_TOP_DOWN] = "top-down", [TREE_BOTTOM_UP] = "bottom-up"),
                        target, error);
}

static bool option_heap_order(const char *value, void *target, struct error *error) {
    return parse_choice(
        value, WORDS([HEAP_BY_PEAK] = "peak", [HEAP_BY_BYTES] = "bytes", [HEAP_BY_COUNT] = "count"),
        target, error);
}

static void print_kinds(void) {
    puts("\nReports:");
    for (const struct report_kind *kind = report_kinds; kind->name; kind++)
        printf("  %-10s %s\n", kind->name, kind->purpose);
    puts("\nA TIME counts from the start of the recording, as in 250ms or 1.5s. It may also be\n"
         "a time of day, as in 14:05, or some time ago, as in -10m. FILE may be the folder of a\n"
         "continuous recording.");
}

static bool choose_kind(struct report_request *request, const struct operands *operands,
                        struct error *error) {
    if (operands->count > 2)
        return error_set(error, "unexpected '%.200s': give one trace file", operands->words[2]);
    if (!operands->count || (operands->count == 1 && report_kind_named(operands->words[0], error)))
        return error_set(error, "give a trace file");
    request->kind =
        operands->count == 2 ? report_kind_named(operands->words[0], error) : report_kinds;
    return request->kind;
}

static bool check_reading(struct report_request *request, const char *path, struct error *error) {
    const char *const *tables = request->kind->tables;
    int table;
    if (!reading_check(&request->reading, path, tables, &table, error))
        return false;
    request->reading.table = strcmp(tables[table], "all") == 0 ? NULL : tables[table];
    if (request->tree >= 0 && table == 0)
        request->reading.table = "tree";
    return true;
}

static bool check_applicability(const struct report_request *request, struct error *error) {
    const struct {
        const char *name;
        bool is_given;
        unsigned needs;
    } options[] = {
        {"sort", request->order >= 0, TAKES_SORT},
        {"tree", request->tree >= 0, TAKES_TREE},
        {"depth", request->reading.report.depth > 0, TAKES_TREE | TAKES_STACKS | TAKES_CALLERS},
        {"by", request->heap_order >= 0, TAKES_BY},
        {"pool", request->pool != NULL, TAKES_STACKS},
        {"suppressions", request->suppression_files.count > 0, TAKES_SUPPRESSIONS}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (options[i].is_given && !(request->kind->takes & options[i].needs))
            return error_set(error, "the %s report has no --%s", request->kind->name,
                             options[i].name);
    return true;
}

static bool check_options(struct report_request *request, struct error *error) {
    struct report *report = &request->reading.report;
    const struct report_kind *kind = request->kind;
    if (request->order == ZONES_BY_BYTES && kind->run != report_io)
        return error_set(error, "only the io report sorts by bytes");
    if (request->order > ZONES_BY_TOTAL && kind->run != report_zones && kind->run != report_io)
        return error_set(error, "the %s report sorts by self or total", kind->name);
    if (request->tree < 0 && (request->least_share >= 0 || request->heap_order >= 0 ||
                              (report->depth && !(kind->takes & (TAKES_STACKS | TAKES_CALLERS)))))
        return error_set(error, "--min-share, --by and --depth go with --tree");
    report->heap_order =
        request->heap_order < 0 ? HEAP_BY_PEAK : (enum heap_order)request->heap_order;
    report->order = request->order < 0 ? ZONES_BY_SELF : (enum zone_order)request->order;
    report->wants_tree = request->tree >= 0;
    report->tree = request->tree == TREE_BOTTOM_UP ? TREE_BOTTOM_UP : TREE_TOP_DOWN;
    report->least_share = request->least_share < 0 ? 0.01 : request->least_share;
    return true;
}

static bool check_request(void *context, const struct operands *operands, struct error *error) {
    struct report_request *request = context;
    return choose_kind(request, operands, error) && check_applicability(request, error) &&
           check_options(request, error) &&
           check_reading(request, operands->words[operands->count - 1], error);
}

bool report_request_parse(struct report_request *request, int argc, char **argv, int *status) {
    *request = (struct report_request){.kind = report_kinds,
                                       .reading = READING_OF_EVERYTHING,
                                       .order = -1,
                                       .tree = -1,
                                       .heap_order = -1,
                                       .least_share = -1};
    struct report *report = &request->reading.report;
    const struct cli_option options[] = {
        PART_OPTIONS(request->reading),
        {"top", 0, "N", "rows in each list, or 'all'", option_limit, &report->top},
        {"sort", 0, "KEY", "self or total; for zones and io also count, mean or max; for io bytes",
         option_order, &request->order},
        {"tree", 0, "DIRECTION", "a call tree: top-down or bottom-up", option_tree, &request->tree},
        {"min-share", 0, "PERCENT", "the smallest path that a tree shows (1%)", option_percent,
         &request->least_share},
        {"depth", 0, "N", "levels of a tree or frames of a stack, or 'all'", option_limit,
         &report->depth},
        FRAME_OPTIONS(request->reading.frames),
        {"by", 0, "MEASURE", "of the heap's tree: peak, bytes or count", option_heap_order,
         &request->heap_order},
        {"pool", 0, "NAME", "malloc, mmap or a pool of WEFT_ALLOC", option_text, &request->pool},
        {"suppressions", 0, "FILE", "leaks to set apart, in LeakSanitizer's format", option_paths,
         &request->suppression_files},
        FORM_OPTIONS(request->reading, "which of a report's tables CSV shows"),
    };
    const struct syntax syntax = {
        .command = "report",
        .usage = "[REPORT] FILE [OPTIONS]",
        .description = "Prints a report of a trace: the summary, unless another is named.",
        .options = options,
        .option_count = COUNT_OF(options),
        .print_more_help = print_kinds,
    };
    return options_parse_checked(&syntax, argc, argv, check_request, request, status);
}

void report_request_release(struct report_request *request) {
    reading_release(&request->reading);
    ARRAY_FREE(&request->suppression_files);
}
