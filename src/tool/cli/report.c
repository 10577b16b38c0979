// weft report: finds in the trace what the request names, and runs one of the reports.
#include "analysis/heap/heap_profile.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/report_request.h"

static bool select_pool(struct report *report, const char *name) {
    if (name && !(report->pool = heap_pool_named(report->trace, name)))
        text_say("no pool is named '%s' (the summary lists them)", name);
    return !name || report->pool;
}

static bool read_suppressions(struct report_request *request) {
    struct error error;
    ARRAY_EACH (path, &request->suppression_files) {
        if (!suppressions_read(&request->reading.report.suppressions, *path, &error)) {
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
    report->out = document_open(request->reading.format, request->reading.table);
    report_write(report, request->kind);
    document_close(report->out);
}

static bool answer(void *context) {
    struct report_request *request = context;
    struct report *report = &request->reading.report;
    bool is_selected = select_pool(report, request->pool) && read_suppressions(request);
    if (is_selected)
        print_report(request, report);
    suppressions_free(&report->suppressions);
    return is_selected;
}

int command_report(int argc, char **argv) {
    struct report_request request;
    int status;
    if (report_request_parse(&request, argc, argv, &status))
        status = reading_run(&request.reading, answer, &request);
    report_request_release(&request);
    return status;
}
