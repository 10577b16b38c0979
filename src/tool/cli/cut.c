// weft cut: writes a range of time as a trace of its own.
#include "trace/cut.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/input.h"
#include "output/nouns.h"

struct request {
    const char *input, *output;
    int64_t from_ns, to_ns;
    struct trace *trace;
    struct cut_counts counts;
};

static bool write_cut(void *context, FILE *stream, struct error *error) {
    struct request *request = context;
    struct trace_writer *writer =
        trace_writer_open(stream, conversion_output_name(request->output));
    request->counts = trace_cut(request->trace, request->from_ns, request->to_ns, writer);
    trace_writer_note(writer, "this was cut from %s, in which time 0 is %s", request->input,
                      format_duration(request->from_ns).text);
    return trace_writer_close(writer, request->counts.dur_ns, error);
}

static int run_request(struct request *request) {
    int64_t end_ns = trace_end_ns(request->trace);
    if (request->from_ns > end_ns) {
        text_say("--from is past the end of the trace, at %s", format_duration(end_ns).text);
        return EXIT_FAILURE;
    }
    int status = conversion_run(request->output, PRODUCT_TRACE, write_cut, request);
    const struct cut_counts *counts = &request->counts;
    if (status == EXIT_SUCCESS)
        text_say("cut %s to %s: %s, %s, %s, %s", format_duration(counts->dur_ns).text,
                 conversion_output_name(request->output),
                 format_counted(counts->zones, "zone").text,
                 format_counted(counts->samples, "sample").text,
                 format_counted(counts->allocations, "allocation").text,
                 format_counted(counts->other_events, "other event").text);
    return status;
}

int command_cut(int argc, char **argv) {
    struct request request = {.to_ns = INT64_MAX};
    struct time_range range = {0};
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write the new trace", option_text, &request.output},
        {"from", 0, "TIME", "the start of the range (0)", option_moment, &range.from},
        {"to", 0, "TIME", "its end (that of the trace)", option_moment, &range.to},
    };
    const struct syntax syntax = {
        .command = "cut",
        .usage = "FILE --from TIME --to TIME -o OUT",
        .description =
            "Writes a range of time as a trace of its own, which starts at 0 and has the\n"
            "names and symbols that it needs. A TIME is written as 250ms or 1.5s, or as a\n"
            "time of day such as 14:05. FILE may be the folder of a continuous recording.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!conversion_parse(&syntax, argc, argv, &request.input, &request.output, &status))
        return status;
    input_take_offsets(request.input, &range, &request.from_ns, &request.to_ns);
    if (request.from_ns >= request.to_ns)
        return usage_error(&syntax, "--from must be earlier than --to");
    if (!(request.trace = input_open_range(request.input, &range)))
        return EXIT_FAILURE;
    status = run_request(&request);
    input_close(request.trace);
    return status;
}
