// A report of the command line, for the panels that show the same figures.
#include "reports/kinds.h"
#include "server/routes.h"

void request_put_report(struct request *request, struct report *report,
                        void (*write)(struct report *report, const void *what), const void *what) {
    struct bytes text = {0};
    report->trace = request->trace;
    report->path = "";
    report->out = json_document_open(&text);
    report->keeps_keys = true;
    write(report, what);
    document_close(report->out);
    release_texts(report);
    json_verbatim(&request->out, "report", (const char *)text.items, text.count);
    ARRAY_FREE(&text);
}

static void write_kind(struct report *report, const void *kind) {
    report_write(report, kind);
}

void route_report(struct request *request) {
    struct report report = {.filter = request_filter(request),
                            .pool = request_pool(request),
                            .top = request_top(request, 0)};
    struct error error;
    const struct report_kind *kind = report_kind_named(request_text(request, "kind"), &error);
    if (!kind)
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
    if (!request_failed(request))
        request_put_report(request, &report, write_kind, kind);
}
