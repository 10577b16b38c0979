#include "cli/reading.h"

#include "analysis/selection.h"
#include "base/text.h"
#include "cli/input.h"

bool reading_check(struct reading *reading, const char *path, const char *const *tables, int *table,
                   struct error *error) {
    struct trace_filter *filter = &reading->report.filter;
    reading->report.path = path;
    input_take_offsets(path, &reading->range, &filter->from_ns, &filter->to_ns);
    if (filter->from_ns >= filter->to_ns)
        return error_set(error, "--from must be earlier than --to");
    if (reading->table && reading->format != FORMAT_CSV)
        return error_set(error, "--table goes with --format csv");
    struct error cause;
    *table = 0;
    return !reading->table || parse_choice(reading->table, tables, table, &cause) ||
           error_set(error, "--table: %.900s", cause.message);
}

static bool select_threads(struct report *report, const struct words *names) {
    bool *threads = names->count ? select_no_threads(report->trace) : NULL;
    report->filter.threads = threads;
    ARRAY_EACH (name, names) {
        if (!select_threads_named(report->trace, *name, threads)) {
            text_say("no thread is named '%s' (weft query %s 'SELECT tid, name FROM threads' lists "
                     "them)",
                     *name, text_of_path(report));
            return false;
        }
    }
    return true;
}

int reading_run(struct reading *reading, bool (*answer)(void *request), void *request) {
    struct report *report = &reading->report;
    report->trace = input_open_range(report->path, &reading->range);
    if (!report->trace)
        return EXIT_FAILURE;
    frame_options_apply(&reading->frames, report->trace);
    bool is_answered = select_threads(report, &reading->threads) && answer(request);
    free((void *)report->filter.threads);
    release_texts(report);
    input_close(report->trace);
    return is_answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

void reading_release(struct reading *reading) {
    frame_options_release(&reading->frames);
    ARRAY_FREE(&reading->threads);
}
