// weft why: its command line, and the errors for what it does not find.
#include "reports/why.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/reading.h"

static const char *const kind_options[] = {NULL, "zone", "frame", "span", "flow"};

struct why_request {
    struct why_question question;
    struct reading reading;
    const char *names[COUNT_OF(kind_options)], *at;
    struct interner change_names;
};

// A name may have an equals sign of its own, as operator== does.
static bool option_faster(const char *value, void *target, struct error *error) {
    struct why_request *request = target;
    struct changes *changes = &request->question.changes;
    const char *equals = strrchr(value, '=');
    double saving;
    if (!equals && !strchr(value, '%'))
        return error_set(error, "give NAME=PERCENT, as in 'parse=50%%'");
    if (!option_percent(equals ? equals + 1 : value, &saving, error))
        return false;
    if (!equals || equals == value) {
        request->question.saving = saving;
        return true;
    }
    if (changes->count == MOST_CHANGES)
        return error_set(error, "at most %d changes can be made at once", MOST_CHANGES);
    uint32_t name = interner_add(&request->change_names, value, (size_t)(equals - value));
    changes->all[changes->count++] =
        (struct change){interner_text(&request->change_names, name), saving};
    return true;
}

static bool check_subject(struct why_request *request, struct error *error) {
    struct subject_query *query = &request->question.query;
    for (enum subject_kind kind = SUBJECT_ZONE; kind < COUNT_OF(kind_options); kind++) {
        if (request->names[kind] && query->name)
            return error_set(error, "give one of --zone, --frame, --span and --flow");
        if (request->names[kind])
            query->kind = kind, query->name = request->names[kind];
    }
    struct error cause;
    if ((query->has_time = request->at) && !parse_duration(request->at, &query->at_ns, &cause))
        return error_set(error, "--at: %.900s", cause.message);
    if (!query->name && (query->has_time || query_is_of_tail(query)))
        return error_set(error,
                         "--at, --slowest and --above go with --zone, --frame, --span or --flow");
    return !(query->has_time && query_is_of_tail(query)) ||
           error_set(error, "--at picks one, so it does not go with --slowest or --above");
}

static bool check_request(void *context, const struct operands *operands, struct error *error) {
    struct why_request *request = context;
    if (operands->count != 1)
        return error_set(error, "give one trace file");
    const char *const *tables = WORDS("causes", "path", "steps", "commands", "changes");
    int table;
    if (!reading_check(&request->reading, operands->words[0], tables, &table, error))
        return false;
    request->reading.table = tables[table];
    return check_subject(request, error);
}

static bool parse(struct why_request *request, int argc, char **argv, int *status) {
    struct subject_query *query = &request->question.query;
    const struct cli_option options[] = {
        {"zone", 0, "NAME", "explain the slowest zone of that name", option_text,
         &request->names[SUBJECT_ZONE]},
        {"frame", 0, "NAME", "or frame", option_text, &request->names[SUBJECT_FRAME]},
        {"span", 0, "NAME", "or span", option_text, &request->names[SUBJECT_SPAN]},
        {"flow", 0, "NAME", "or flow", option_text, &request->names[SUBJECT_FLOW]},
        {"at", 0, "TIME", "the one at that time, or the nearest", option_text, &request->at},
        {"slowest", 0, "N", "the N slowest together, against the typical one", option_limit,
         &query->slowest},
        {"above", 0, "TIME", "all that took longer, likewise", option_duration, &query->above_ns},
        {"faster", 0, "NAME=PERCENT",
         "predict the time if a function, zone, lock or program took that much less; may be repeated",
         option_faster, request},
        PART_OPTIONS(request->reading),
        {"top", 0, "N", "rows in each list, or 'all'", option_limit, &request->reading.report.top},
        {"depth", 0, "N", "frames of a stack, or 'all'", option_limit,
         &request->reading.report.depth},
        FRAME_OPTIONS(request->reading.frames),
        FORM_OPTIONS(request->reading,
                     "which table CSV shows: causes, path, steps, commands or changes"),
    };
    const struct syntax syntax = {
        .command = "why",
        .usage = "FILE [OPTIONS]",
        .description =
            "Follows the critical path of the whole command, or of a zone, frame, span or\n"
            "flow, across threads and processes. Record with --waits to cross locks,\n"
            "pipes and sockets.",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return options_parse_checked(&syntax, argc, argv, check_request, request, status);
}

static void say_none(struct why_request *request, const struct subjects *subjects) {
    const struct subject_query *query = &request->question.query;
    const char *noun = kind_options[query->kind];
    bool is_filtered = query->filter.threads || query->filter.from_ns != INT64_MIN ||
                       query->filter.to_ns != INT64_MAX;
    if (!noun)
        text_say("no thread ran %s", is_filtered ? "within these filters" : "in this trace");
    else if (subjects->count)
        text_say("no %s named '%s' took longer than %s", noun, query->name,
                 format_duration(query->above_ns).text);
    else
        text_say("no %s is named '%s'%s (weft report %ss %s lists them)", noun, query->name,
                 is_filtered ? " within these filters" : "",
                 query->kind == SUBJECT_ZONE &&
                         trace_row_count(request->reading.report.trace, TRACE_CALLS) &&
                         !trace_zone_count(request->reading.report.trace)
                     ? "call"
                     : noun,
                 text_of_path(&request->reading.report));
}

static bool answer(void *context) {
    struct why_request *request = context;
    struct report *report = &request->reading.report;
    request->question.query.filter = report->filter;
    struct subjects subjects = subjects_find(report->trace, &request->question.query);
    struct error error;
    bool is_answered = subjects.chosen.count;
    if (is_answered) {
        report->out = document_open(request->reading.format, request->reading.table);
        if (!(is_answered = report_why(report, &request->question, &subjects, &error)))
            text_say("%s", error.message);
        document_close(report->out);
    } else {
        say_none(request, &subjects);
    }
    subjects_free(&subjects);
    return is_answered;
}

int command_why(int argc, char **argv) {
    struct why_request request = {.question.saving = 0.5, .reading = READING_OF_EVERYTHING};
    int status;
    if (parse(&request, argc, argv, &status))
        status = reading_run(&request.reading, answer, &request);
    reading_release(&request.reading);
    interner_free(&request.change_names);
    return status;
}
