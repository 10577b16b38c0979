// weft annotate: its command line, and the source files that it shows.
#include "reports/annotate.h"

#include "analysis/cpu/function_choice.h"
#include "analysis/cpu/line_costs.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "cli/source_lines.h"
#include "record/code/code_reader.h"

enum { MOST_SUGGESTIONS = 5 };

struct annotate_request {
    struct annotation annotation;
    struct reading reading;
    struct words folders;
    int syntax; // -1 if not given
    const char *name;
};

static bool option_syntax(const char *value, void *target, struct error *error) {
    return parse_choice(value, WORDS([SYNTAX_INTEL] = "intel", [SYNTAX_ATT] = "att"), target,
                        error);
}

static bool check_request(void *context, const struct operands *operands, struct error *error) {
    struct annotate_request *request = context;
    if (operands->count != 2 || !*operands->words[1])
        return error_set(error, "give a trace file and a function");
    request->name = operands->words[1];
    int table;
    if (!reading_check(&request->reading, operands->words[0],
                       WORDS("lines", "instructions", "loops", "parts"), &table, error))
        return false;
    request->annotation.wants_assembly |= table > 0 || request->syntax >= 0;
    request->annotation.syntax = request->syntax == SYNTAX_ATT ? SYNTAX_ATT : SYNTAX_INTEL;
    if (!request->reading.table)
        request->reading.table = request->annotation.wants_assembly ? "instructions" : "lines";
    return true;
}

static bool parse(struct annotate_request *request, int argc, char **argv, int *status) {
    const struct cli_option options[] = {
        {"asm", 0, NULL, "show the instructions, beside their lines", option_flag,
         &request->annotation.wants_assembly},
        {"syntax", 0, "intel|att", "of x86-64's instructions (intel)", option_syntax,
         &request->syntax},
        {"source", 0, "DIR", "also look for source files there; may be repeated", option_paths,
         &request->folders},
        PART_OPTIONS(request->reading),
        {"top", 0, "N", "parts and loops to show; 'all' also shows code far from any sample",
         option_limit, &request->reading.report.top},
        FRAME_OPTIONS(request->reading.frames),
        FORM_OPTIONS(request->reading,
                     "which table CSV shows: lines, instructions, loops or parts"),
    };
    const struct syntax syntax = {
        .command = "annotate",
        .usage = "FILE FUNCTION [OPTIONS]",
        .description = "Shows a function's source or instructions, with the samples of each.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return options_parse_checked(&syntax, argc, argv, check_request, request, status);
}

static const char *text_of_names(struct report *report, const struct function_match *matches,
                                 size_t count) {
    const char *text = "";
    for (size_t i = 0; i < count && i < MOST_SUGGESTIONS; i++)
        text = text_of(report, "%s%s'%s'", text, i ? ", " : "",
                       text_cut_to(report, matches[i].name, NAME_WIDTH));
    return count > MOST_SUGGESTIONS
               ? text_of(report, "%s and %zu more", text, count - MOST_SUGGESTIONS)
               : text;
}

static const char *choose_function(struct annotate_request *request) {
    struct report *report = &request->reading.report;
    struct function_matches matches =
        functions_matching(report->trace, request->annotation.by_stack, request->name);
    size_t equals = 0;
    while (equals < matches.count && matches.items[equals].closeness == matches.items->closeness)
        equals++;
    const char *chosen =
        matches.count && (matches.items->closeness || equals == 1) ? matches.items->name : NULL;
    if (chosen && equals > 1)
        text_say("this is the costliest of that name; there is also %s",
                 text_of_names(report, matches.items + 1, equals - 1));
    else if (!chosen && matches.count)
        text_say("no sampled function is named '%s': try %s", request->name,
                 text_of_names(report, matches.items, matches.count));
    else if (!chosen)
        text_say(
            "no sampled function is named '%s' (weft report cpu %s lists them, given the same range, threads and frames)",
            request->name, text_of_path(report));
    ARRAY_FREE(&matches);
    return chosen;
}

static bool answer(void *context) {
    struct annotate_request *request = context;
    struct report *report = &request->reading.report;
    struct map by_stack = weights_by_stack(report->trace, &report->filter);
    struct source_lines sources = source_lines_open(report->trace, &request->folders);
    request->annotation.by_stack = &by_stack;
    request->annotation.reader = &local_code_reader;
    request->annotation.source_line = source_lines_get;
    request->annotation.context = &sources;
    if ((request->annotation.function = choose_function(request))) {
        report->out = document_open(request->reading.format, request->reading.table);
        report_annotation(report, &request->annotation);
        document_close(report->out);
    }
    source_lines_close(&sources);
    map_free(&by_stack);
    return request->annotation.function;
}

int command_annotate(int argc, char **argv) {
    struct annotate_request request = {.reading = READING_OF_EVERYTHING, .syntax = -1};
    int status;
    if (parse(&request, argc, argv, &status))
        status = reading_run(&request.reading, answer, &request);
    reading_release(&request.reading);
    ARRAY_FREE(&request.folders);
    return status;
}
