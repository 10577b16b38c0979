// The critical path of a stretch that ends on a track, as `weft why` gives it.
#include "reports/why.h"

#include "server/routes.h"

enum { MOST_STEPS = 5000 };

void route_why(struct request *request) {
    struct trace *trace = request->trace;
    uint32_t track =
        (uint32_t)request_integer(request, "thread", 1, trace_last_id(trace, TRACE_THREADS), 0);
    int64_t start_ns = request_time(request, "start", 0), end_ns = request_time(request, "end", 0);
    struct why_question question = {
        .query = {.kind = SUBJECT_ZONE, .name = request_text(request, "name")},
        .saving = 0.5,
        .most_steps = MOST_STEPS};
    if (request_failed(request))
        return;
    struct bytes text = {0};
    struct subjects subjects =
        subjects_of_one(trace, track, start_ns, max_i64(end_ns - start_ns, 0));
    struct report report = {
        .trace = trace, .path = "", .filter = TRACE_EVERYTHING, .out = json_document_open(&text)};
    report_why(&report, &question, &subjects, &(struct error){0});
    document_close(report.out);
    subjects_free(&subjects);
    json_verbatim(&request->out, "why", (const char *)text.items, text.count);
    ARRAY_FREE(&text);
}
