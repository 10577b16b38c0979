// weft report: finds in the trace what the request names, and runs one of the reports.
#include "analysis/heap/heap_profile.h"
#include "analysis/selection.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/report_request.h"

bool report_select_threads(struct report *report, const struct words *names) {
    bool *threads = names->count ? select_no_threads(report->trace) : NULL;
    report->filter.threads = threads;
    ARRAY_EACH (name, names) {
        if (!select_threads_named(report->trace, *name, threads)) {
            text_say("no thread is named '%s' (weft query %s 'SELECT tid, name FROM threads' lists "
                     "them)",
                     *name, text_of_path(report));
            return false;
        }
    }
    return true;
}

static bool select_pool(struct report *report, const char *name) {
    if (name && !(report->pool = heap_pool_named(report->trace, name)))
        text_say("no pool is named '%s' (the summary lists them)", name);
    return !name || report->pool;
}

static bool read_suppressions(struct report_request *request) {
    struct error error;
    ARRAY_EACH (path, &request->suppression_files) {
        if (!suppressions_read(&request->report.suppressions, *path, &error)) {
            text_say("%s", error.message);
            return false;
        }
    }
    return true;
}

static void print_report(const struct report_request *request, struct report *report) {
    int64_t end_ns = trace_end_ns(report->trace);
    if (report->filter.from_ns > end_ns)
        input_warn("--from is past the end of the trace, at %s", format_duration(end_ns).text);
    report->out = document_open(request->format, request->table);
    report_write(report, request->kind);
    document_close(report->out);
}

static int run_request(struct report_request *request) {
    struct report *report = &request->report;
    report->trace = input_open_range(report->path, &request->range);
    if (!report->trace)
        return EXIT_FAILURE;
    frame_options_apply(&request->frames, report->trace);
    bool is_selected = report_select_threads(report, &request->threads) &&
                       select_pool(report, request->pool) && read_suppressions(request);
    if (is_selected)
        print_report(request, report);
    free((void *)report->filter.threads);
    suppressions_free(&report->suppressions);
    release_texts(report);
    input_close(report->trace);
    return is_selected ? EXIT_SUCCESS : EXIT_FAILURE;
}

int command_report(int argc, char **argv) {
    struct report_request request;
    int status;
    if (report_request_parse(&request, argc, argv, &status))
        status = run_request(&request);
    report_request_release(&request);
    return status;
}
