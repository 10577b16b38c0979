// A report of the command line, for the panels that show the same figures.
#include "reports/kinds.h"
#include "server/routes.h"

void route_report(struct request *request) {
    struct trace_filter filter = request_filter(request);
    uint32_t pool = request_pool(request);
    size_t top = request_top(request, 0);
    struct error error;
    const struct report_kind *kind = report_kind_named(request_text(request, "kind"), &error);
    if (!kind)
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
    if (request_failed(request))
        return;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) {
        request_fail(request, HTTP_UNAVAILABLE, "there is no memory for the report");
        return;
    }
    report_write(&(struct report){.trace = request->trace,
                                  .path = "",
                                  .filter = filter,
                                  .out = json_document_open(stream),
                                  .top = top,
                                  .pool = pool},
                 kind);
    fclose(stream);
    json_verbatim(&request->out, "report", text, length);
    free(text);
}
