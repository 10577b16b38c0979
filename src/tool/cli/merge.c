// weft merge: writes several traces as one timeline.
#include "analysis/hosts/alignment.h"
#include "base/interner.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/conversion.h"
#include "cli/input.h"
#include "output/nouns.h"
#include "trace/counted_events.h"
#include "trace/labels.h"

enum { MOST_TRACES = 512 }; // all are open at once

struct request {
    const char *output;
    ARRAY(struct merge_part) parts;
    struct trace_host *hosts;
    size_t host_count;
    struct cut_counts counts;
};

// As a trace and a cut of it do.
static bool share_events(const struct trace *a, const struct trace *b) {
    const struct trace_host *first = trace_definition(a, TRACE_HOSTS, 1),
                            *second = trace_definition(b, TRACE_HOSTS, 1);
    const char *origins[] = {trace_info(a, "origin_ns", 0), trace_info(b, "origin_ns", 0)};
    uint64_t from = origins[0] ? strtoull(origins[0], NULL, 10) : 0,
             other = origins[1] ? strtoull(origins[1], NULL, 10) : 0;
    return first->id && second->id && strcmp(first->boot_id, second->boot_id) == 0 &&
           (uint64_t)first->monotonic_ns - from == (uint64_t)second->monotonic_ns - other &&
           from < other + (uint64_t)trace_end_ns(b) && other < from + (uint64_t)trace_end_ns(a);
}

static bool add_part(struct request *request, struct interner *identities, const char *path) {
    struct trace *trace = input_open(path);
    if (!trace)
        return false;
    ARRAY_PUSH(&request->parts, (struct merge_part){.trace = trace, .name = path});
    const struct merge_part *first = request->parts.items;
    const char *event = trace_sample_event(trace), *first_event = trace_sample_event(first->trace);
    struct trace_identity identity = trace_identify(trace);
    uint32_t number = interner_add(identities, identity.text, sizeof identity.text);
    for (uint32_t i = 1; i < request->parts.count; i++)
        if (!trace_info(trace, MERGED_KEY, 0) && share_events(first[i - 1].trace, trace))
            number = i;
    if (number < request->parts.count)
        text_say("%s and %s have the same time of the same recording", first[number - 1].name,
                 path);
    else if (trace_info(trace, MERGED_KEY, 0))
        text_say("%s is a merge: give the traces that it was made of", path);
    else if (strcmp(event ? event : "", first_event ? first_event : "") != 0)
        text_say("the samples of %s count %s, and those of %s %s", first->name,
                 first_event ? first_event : "time", path, event ? event : "time");
    else
        return true;
    return false;
}

static bool write_merge(void *context, FILE *stream, struct error *error) {
    struct request *request = context;
    struct trace_writer *writer =
        trace_writer_open(stream, conversion_output_name(request->output));
    request->hosts = parts_align(request->parts.items, request->parts.count, &request->host_count);
    request->counts = trace_merge(request->parts.items, request->parts.count, request->hosts,
                                  request->host_count, writer);
    return trace_writer_close(writer, request->counts.dur_ns, error);
}

static void say_result(const struct request *request) {
    enum { MOST_SAID = 10 };
    text_say("merged %s of %s to %s: %s, %s, %s",
             format_counted(request->parts.count, "trace").text,
             format_counted(request->host_count, "host").text,
             conversion_output_name(request->output), format_duration(request->counts.dur_ns).text,
             format_counted(request->counts.zones, "zone").text,
             format_counted(request->counts.samples, "sample").text);
    for (const struct trace_host *host = request->hosts + 1;
         host < request->hosts + request->host_count && host <= request->hosts + MOST_SAID;
         host++) {
        if (host->uncertainty_ns)
            text_say("%s is moved by %s to fit its %s, give or take %s", host->name,
                     format_duration(host->correction_ns).text, host->aligned_by,
                     format_duration(host->uncertainty_ns).text);
        else
            text_say(
                "%s is lined up by %s, with an unknown error. To bound it, record messages both ways, with --waits or flows",
                host->name, host->aligned_by);
    }
}

static const char *fault_of(const struct request *request, const struct operands *operands) {
    for (size_t i = 0; request->output && i < (size_t)operands->count; i++)
        if (conversion_would_replace(operands->words[i], request->output))
            return "the output would replace an input";
    return operands->count < 2 ? "give two or more traces"
           : operands->count > MOST_TRACES
               ? "at most 512 traces can be merged; export more as Parquet"
           : !request->output ? "give the file to write with -o"
                              : NULL;
}

int command_merge(int argc, char **argv) {
    struct request request = {0};
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write the new trace", option_text, &request.output},
    };
    const struct syntax syntax = {
        .command = "merge",
        .usage = "FILE... -o OUT",
        .description =
            "Writes traces as one timeline. Those of one boot line up exactly. Others go by\n"
            "their wall clocks, corrected by the connections and flows that both sides saw.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands operands;
    int status;
    if (!options_parse(&syntax, argc, argv, &operands, &status))
        return status;
    if (fault_of(&request, &operands))
        return usage_error(&syntax, "%s", fault_of(&request, &operands));
    struct interner identities = {0};
    bool is_ready = true;
    for (char **path = operands.words; is_ready && *path; path++)
        is_ready = add_part(&request, &identities, *path);
    status = is_ready ? conversion_run(request.output, PRODUCT_TRACE, write_merge, &request)
                      : EXIT_FAILURE;
    if (status == EXIT_SUCCESS)
        say_result(&request);
    ARRAY_EACH (part, &request.parts)
        input_close(part->trace);
    ARRAY_FREE(&request.parts);
    free(request.hosts);
    interner_free(&identities);
    return status;
}
