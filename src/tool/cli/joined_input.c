// Makes one trace of a range of a continuous recording's folder, or of a range of one trace.
#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "cli/input.h"
#include "trace/cut.h"
#include "trace/periods.h"

struct joining {
    const struct period_files *files;
    size_t next;
    int64_t from_ns, to_ns; // since 1970
    int64_t origin_ns;      // of the new trace, likewise
    int64_t end_ns;         // in the new trace
};

// One may be damaged, or have been removed by its recorder since the folder was listed.
static struct trace *open_part(const char *path) {
    struct error error;
    struct trace *trace = trace_open(path, &error);
    if (!trace)
        input_warn("%s", error.message);
    return trace;
}

static struct trace *open_next(struct joining *joining) {
    const struct period_files *files = joining->files;
    while (joining->next < files->count && files->items[joining->next].start_ns < joining->to_ns) {
        const struct period_file *file = &files->items[joining->next++];
        if (joining->next < files->count && file[1].start_ns + NS_PER_MS <= joining->from_ns)
            continue;
        struct trace *trace = open_part(file->path);
        if (trace && trace_wall_ns(trace) < joining->to_ns &&
            trace_end_ns(trace) > joining->from_ns - trace_wall_ns(trace))
            return trace;
        if (trace)
            trace_close(trace);
    }
    return NULL;
}

static void note_gap(struct trace_writer *writer, const struct joining *joining, int64_t until_ns) {
    char *from = moment_format(joining->origin_ns + joining->end_ns);
    trace_writer_note(writer, "nothing was recorded for %s from %s on",
                      format_duration(until_ns - joining->end_ns).text, from);
    free(from);
}

// Takes over `trace`. The clock may have been set back between two recordings.
static int64_t join_from(struct joining *joining, struct trace *trace,
                         struct trace_writer *writer) {
    struct trace_join *join = trace_join_start(writer);
    joining->origin_ns = max_i64(joining->from_ns, trace_wall_ns(trace));
    for (struct trace *next; trace; trace = next) {
        next = open_next(joining);
        int64_t wall_ns = trace_wall_ns(trace);
        struct join_part part = {.trace = trace,
                                 .from_ns = max_i64(joining->from_ns - wall_ns, 0),
                                 .to_ns = joining->to_ns - wall_ns,
                                 .start_ns = max_i64(wall_ns - joining->origin_ns, joining->end_ns),
                                 .goes_on = next && period_follows(trace, next),
                                 .is_last = !next};
        if (part.start_ns > joining->end_ns)
            note_gap(writer, joining, part.start_ns);
        trace_join_add(join, &part);
        joining->end_ns = part.start_ns + min_i64(part.to_ns, trace_end_ns(trace)) - part.from_ns;
        trace_close(trace);
    }
    return trace_join_finish(join);
}

// Both since 1970. False if none of the files can be read.
static bool find_span(const struct period_files *files, int64_t *start_ns, int64_t *end_ns,
                      struct error *error) {
    struct trace *first = NULL, *last = NULL;
    for (size_t i = 0; !first && i < files->count; i++)
        first = trace_open(files->items[i].path, error);
    for (size_t i = files->count; !last && i--;)
        last = trace_open(files->items[i].path, error);
    if (first && last) {
        *start_ns = trace_wall_ns(first);
        *end_ns =
            trace_wall_ns(last) + min_i64(trace_end_ns(last), INT64_MAX - trace_wall_ns(last));
    }
    if (first)
        trace_close(first);
    if (last)
        trace_close(last);
    return first && last;
}

static bool refuse_range(const char *path, int64_t start_ns, int64_t end_ns, struct error *error) {
    char *start = moment_format(start_ns), *end = moment_format(end_ns);
    if (start_ns)
        error_set(error, "%.800s has nothing in that range: it reaches from %s to %s", path, start,
                  end);
    else
        error_set(error, "%.800s has nothing in that range: it lasts %s", path,
                  format_duration(end_ns).text);
    free(start);
    free(end);
    return false;
}

static bool join_files(struct input *input, const struct period_files *files, const char *path,
                       const struct time_range *range, struct error *error) {
    int64_t start_ns = 0, end_ns = 0;
    if (!find_span(files, &start_ns, &end_ns, error))
        return false;
    if (!start_ns && time_range_has_clock_time(range))
        return error_set(
            error, "%.800s does not say when it was recorded: give a time such as 1.5s", path);
    struct joining joining = {.files = files};
    time_range_resolve(range, start_ns, end_ns, &joining.from_ns, &joining.to_ns);
    if (joining.from_ns >= joining.to_ns)
        return error_set(error, "--from must be earlier than --to");
    joining.from_ns = max_i64(joining.from_ns, 0);
    struct trace *first = open_next(&joining);
    if (!first)
        return refuse_range(path, start_ns, end_ns, error);
    FILE *stream = input_create_scratch(input, error);
    if (!stream) {
        trace_close(first);
        return false;
    }
    struct trace_writer *writer = trace_writer_open(stream, "a temporary file");
    return trace_writer_close(writer, join_from(&joining, first, writer), error);
}

bool input_join_to_scratch(struct input *input, const char *path, const char *trace_path,
                           const struct time_range *range, struct error *error) {
    struct period_files files = {0};
    if (trace_path)
        ARRAY_PUSH(&files, (struct period_file){string_copy(trace_path), 0});
    else if (!period_files_list(path, &files, error))
        return false;
    bool is_joined =
        files.count
            ? join_files(input, &files, path, range, error)
            : error_set(error, "%.800s is a folder, and has no trace of `weft record --every`",
                        path);
    period_files_free(&files);
    return is_joined;
}
