// A report of the command line, for the panels that show the same figures.
#include "reports/kinds.h"
#include "server/routes.h"

void request_put_report(struct request *request, struct report *report,
                        void (*write)(struct report *report, const void *what), const void *what) {
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) {
        request_fail(request, HTTP_UNAVAILABLE, "there is no memory for the report");
        return;
    }
    report->trace = request->trace;
    report->path = "";
    report->out = json_document_open(stream);
    report->keeps_keys = true;
    write(report, what);
    document_close(report->out);
    release_texts(report);
    fclose(stream);
    json_verbatim(&request->out, "report", text, length);
    free(text);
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
