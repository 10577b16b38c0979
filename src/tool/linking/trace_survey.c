// The files that the processes of a trace had loaded.
#include "base/memory.h"
#include "linking/survey.h"
#include "trace/reader.h"

struct load {
    int64_t time_ns;
    const char *path;
};

struct loads {
    struct load *items;
    size_t count, capacity;
};

// By process.
static struct loads *read_loads(struct survey *survey, struct trace *trace) {
    struct loads *loads =
        memory_zeroed((size_t)trace_last_id(trace, TRACE_PROCESSES) + 1, sizeof *loads);
    struct trace_rows *rows = trace_rows_open(trace, TRACE_LOADS, &TRACE_EVERYTHING);
    for (const struct trace_load *row; (row = trace_rows_next(rows));)
        ARRAY_PUSH(&loads[trace_thread(trace, row->thread)->process],
                   (struct load){row->time_ns, interner_keep(&survey->files.names, row->path)});
    trace_rows_close(rows);
    return loads;
}

// A forked process starts with what its parent had loaded by then.
static struct file_list files_of(struct survey *survey, const struct trace *trace,
                                 const struct loads *loads, uint32_t id) {
    ARRAY(const struct trace_process *) line = {0};
    const struct trace_process *process = trace_process(trace, id);
    ARRAY_PUSH(&line, process);
    while (process->parent && process->parent < process->id &&
           trace_process(trace, process->parent)->pid != process->pid)
        ARRAY_PUSH(&line, process = trace_process(trace, process->parent));
    struct file_list files = {0};
    for (size_t i = line.count; i-- > 0;)
        ARRAY_EACH (load, &loads[line.items[i]->id])
            if (!i || load->time_ns <= line.items[i - 1]->start_ns)
                survey_load(survey, &files, load->path);
    ARRAY_FREE(&line);
    return files;
}

static void add_processes(struct survey *survey, struct trace *trace) {
    struct loads *loads = read_loads(survey, trace);
    struct interner lists = {0}; // many processes have the same files
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_PROCESSES); id++) {
        struct file_list files =
            loads[id].count ? files_of(survey, trace, loads, id) : (struct file_list){0};
        size_t known = lists.strings.count;
        if (files.count && interner_add(&lists, files.items, files.count * sizeof(void *)) > known)
            clashes_add_process(&survey->clashes, &files);
        ARRAY_FREE(&files);
    }
    for (uint32_t id = 0; id <= trace_last_id(trace, TRACE_PROCESSES); id++)
        ARRAY_FREE(&loads[id]);
    free(loads);
    interner_free(&lists);
}

static void add_modules_of_stacks(struct survey *survey, const struct trace *trace) {
    survey_add_gap(
        survey, "without perf events, a trace names only the files that its stacks pass through");
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_MODULES); id++) {
        struct error error;
        const char *path = trace_module(trace, id)->path;
        if (*path == '/' && !survey_add_file(survey, path, &error))
            survey_add_gap(survey, "%s", error.message);
    }
}

static void point_out_other_builds(struct survey *survey, const struct trace *trace) {
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_MODULES); id++) {
        const struct trace_module *module = trace_module(trace, id);
        ARRAY_EACH (file, &survey->clashes.files)
            if (strcmp((*file)->path, module->path) == 0 &&
                strcmp((*file)->build_id.text, module->build_id) != 0)
                survey_add_gap(survey, "%s was checked, but is no longer the build that ran",
                               module->path);
    }
}

bool survey_add_trace(struct survey *survey, struct trace *trace, struct error *error) {
    if (trace_row_count(trace, TRACE_LOADS))
        add_processes(survey, trace);
    else if (trace_last_id(trace, TRACE_MODULES))
        add_modules_of_stacks(survey, trace);
    else
        return error_set(
            error, "the trace does not say which files were loaded: record without --no-sample");
    point_out_other_builds(survey, trace);
    return true;
}
