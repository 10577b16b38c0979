// A report of the command line, for the panels that show the same figures.
#include "server/routes.h"

enum { USUAL_ROWS = 100, MOST_ROWS = 1000 };

void route_report(struct request *request) {
    struct trace_filter filter = request_filter(request);
    uint32_t pool = request_pool(request);
    size_t top = (size_t)request_integer(request, "top", 1, MOST_ROWS, USUAL_ROWS);
    if (request_failed(request))
        return;
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream) {
        request_fail(request, HTTP_UNAVAILABLE, "there is no memory for the report");
        return;
    }
    struct error error;
    if (!request->options->report(request->trace, request_text(request, "kind"), &filter, pool, top,
                                  stream, &error))
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
    fclose(stream);
    json_verbatim(&request->out, "report", text, length);
    free(text);
}
