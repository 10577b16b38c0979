// A source file, with the samples of each line.
#include "server/routes.h"

#include "analysis/cpu/hot_files.h"
#include "analysis/cpu/line_costs.h"
#include "server/source_files.h"

// A module whose code comes from that file, or NULL.
static const struct trace_module *module_with(const struct trace *trace, const char *file) {
    for (uint32_t id = trace_last_id(trace, TRACE_LOCATIONS); id; id--) {
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(trace, id, &count);
        while (count--)
            if (strcmp(symbols[count].file, file) == 0)
                return trace_module(trace, trace_location(trace, id)->module);
    }
    return NULL;
}

static bool is_named_by(const struct trace *trace, const char *file) {
    for (uint32_t id = trace_last_id(trace, TRACE_SITES); id; id--)
        if (strcmp(trace_site(trace, id)->file, file) == 0)
            return true;
    return module_with(trace, file);
}

static bool fetch(const struct request *request, const char *file, struct source_file *source) {
    const struct trace_module *module = module_with(request->trace, file);
    return module && request->options->fetch_source &&
           request->options->fetch_source(module->build_id, file, source);
}

static void put_lines(struct request *request, const struct trace_filter *filter,
                      const char *file) {
    struct json *out = &request->out;
    struct map by_stack = weights_by_stack(request->trace, filter);
    struct line_costs costs =
        line_costs_compute(request->trace, &by_stack, (struct line_choice){.file = file});
    map_free(&by_stack);
    json_integer(out, "cpu_ns", costs.all);
    json_open(out, "lines", '[');
    ARRAY_EACH (line, &costs.lines) {
        json_open(out, NULL, '{');
        json_integer(out, "line", line->line);
        json_integer(out, "self", line->self);
        json_integer(out, "total", line->total);
        json_close(out, '}');
    }
    json_close(out, ']');
    ARRAY_FREE(&costs.lines);
}

void route_source(struct request *request) {
    struct trace_filter filter = request_filter(request);
    const char *file = request_text(request, "file");
    if (!*file || !is_named_by(request->trace, file))
        request_fail(request, HTTP_FORBIDDEN, "the trace names no file '%s'", file);
    if (request_failed(request))
        return;
    struct source_file source;
    struct error error;
    const char *const *folders = request->options->source_folders;
    const char *sampled = source_name_in_stacks(request->trace, file);
    if (!source_file_read(folders, sampled, &source, &error) &&
        !source_file_read(folders, file, &source, &error) && !fetch(request, sampled, &source)) {
        request_fail(request, HTTP_FORBIDDEN, "%s", error.message);
        return;
    }
    json_text(&request->out, "text", source.text);
    json_integer(&request->out, "modified_s", source.modified_s);
    json_put(&request->out, "moved_to", value_unless_empty(source.moved_to));
    free(source.text);
    put_lines(request, &filter, sampled);
}
