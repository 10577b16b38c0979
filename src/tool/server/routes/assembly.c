// The instructions of a function, which is named or found by a line of its source.
#include "analysis/cpu/function_choice.h"
#include "analysis/cpu/hot_files.h"
#include "analysis/cpu/line_costs.h"
#include "reports/annotate.h"
#include "server/routes.h"

static void write_annotation(struct report *report, const void *annotation) {
    report_annotation(report, annotation);
}

void route_assembly(struct request *request) {
    struct report report = {.filter = request_filter(request)};
    const char *name = request_text(request, "name"), *file = request_text(request, "file");
    uint32_t line = (uint32_t)request_integer(request, "line", 0, UINT32_MAX, 0);
    struct annotation annotation = {
        .wants_assembly = true,
        .syntax = (enum assembly_syntax)request_choice(request, "syntax", WORDS("intel", "att")),
        .reader = request->options->code_reader};
    if (!annotation.reader)
        request_fail(request, HTTP_BAD_REQUEST,
                     "an exported page has no disassembler: open the trace with weft view");
    if (request_failed(request))
        return;
    struct map by_stack = weights_by_stack(request->trace, &report.filter);
    struct function_matches matches =
        *name ? functions_matching(request->trace, &by_stack, name) : (struct function_matches){0};
    annotation.by_stack = &by_stack;
    if (matches.count && matches.items->closeness == MATCHES_IN_FULL)
        annotation.function = matches.items->name;
    else if (!*name && *file)
        annotation.function = function_at_line(request->trace, &by_stack,
                                               source_name_in_stacks(request->trace, file), line);
    if (annotation.function)
        request_put_report(request, &report, write_annotation, &annotation);
    ARRAY_FREE(&matches);
    map_free(&by_stack);
}
