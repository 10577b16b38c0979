#include "cli/trace_choice.h"

#include "analysis/selection.h"
#include "base/text.h"
#include "trace/cut.h"

// With both kinds of name, a thread must have one of each.
static bool select_chosen(const struct trace *trace, const struct trace_choice *choice,
                          bool *threads, struct error *error) {
    bool *of_processes = select_no_threads(trace), is_found = true;
    ARRAY_EACH (name, &choice->threads)
        is_found = is_found && (select_threads_named(trace, *name, threads) ||
                                error_set(error, "no thread is named '%s'", *name));
    ARRAY_EACH (name, &choice->processes)
        is_found = is_found && (select_processes_named(trace, *name, of_processes) ||
                                error_set(error, "no process is named '%s'", *name));
    for (uint32_t id = trace_last_id(trace, TRACE_THREADS); id; id--)
        threads[id] = (threads[id] || !choice->threads.count) &&
                      (of_processes[id] || !choice->processes.count);
    threads[0] = true; // losses that no thread has
    free(of_processes);
    return is_found;
}

static bool cut_threads(struct input *input, struct trace *trace, const bool *threads,
                        struct error *error) {
    FILE *stream = input_create_scratch(input, error);
    if (!stream)
        return false;
    struct trace_writer *writer = trace_writer_open(stream, "a temporary file");
    struct trace_join *join = trace_join_start(writer);
    trace_join_add(join,
                   &(struct join_part){
                       .trace = trace, .to_ns = INT64_MAX, .threads = threads, .is_last = true});
    return trace_writer_close(writer, trace_join_finish(join), error);
}

bool trace_choice_prepare(struct input *input, const char *path,
                          const struct trace_choice *choice) {
    if (!choice->threads.count && !choice->processes.count)
        return input_prepare_range(input, path, &choice->range);
    struct trace *trace = input_open_range(path, &choice->range);
    if (!trace)
        return false;
    struct error error;
    bool *threads = select_no_threads(trace);
    *input = (struct input){0};
    bool is_cut =
        select_chosen(trace, choice, threads, &error) && cut_threads(input, trace, threads, &error);
    free(threads);
    input_close(trace);
    if (!is_cut) {
        text_say("%s", error.message);
        input_release(input);
    }
    return is_cut;
}
