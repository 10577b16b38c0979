#include "cli/input.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "trace/block.h"

#include <sys/stat.h>

void input_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *warning = string_vformat(format, arguments);
    va_end(arguments);
    text_say("warning: %s", warning);
    free(warning);
}

// A file that cannot be read is left to the trace's reader, which says why.
static bool needs_import(const char *path) {
    struct stat status;
    if (path_is_dash(path) || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)))
        return true;
    FILE *file = file_read_as_stream(path);
    if (!file)
        return false;
    char magic[FILE_MAGIC_BYTES];
    size_t size = fread(magic, 1, sizeof magic, file);
    fclose(file);
    return memcmp(magic, FILE_MAGIC, size) != 0;
}

static bool prepare_file(struct input *input, const char *path) {
    static bool has_read_standard_input;
    if (path_is_dash(path) && has_read_standard_input) {
        text_say("standard input can be read only once");
        return false;
    }
    has_read_standard_input |= path_is_dash(path);
    struct error error;
    *input = (struct input){.path = needs_import(path) ? NULL : string_copy(path)};
    if (input->path || input_import_to_scratch(input, path, &error))
        return true;
    text_say("%s", error.message);
    input_release(input);
    return false;
}

static bool is_folder(const char *path) {
    struct stat status;
    return !path_is_dash(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool input_prepare_range(struct input *input, const char *path, const struct time_range *range) {
    bool has_periods = is_folder(path);
    if (!has_periods && !range->from.kind && !range->to.kind)
        return prepare_file(input, path);
    struct input whole = {0};
    if (!has_periods && !prepare_file(&whole, path))
        return false;
    struct error error;
    *input = (struct input){0};
    bool is_joined = input_join_to_scratch(input, path, whole.path, range, &error);
    input_release(&whole);
    if (!is_joined) {
        text_say("%s", error.message);
        input_release(input);
    }
    return is_joined;
}

bool input_prepare(struct input *input, const char *path) {
    return input_prepare_range(input, path, &(struct time_range){0});
}

void input_take_offsets(const char *path, struct time_range *range, int64_t *from_ns,
                        int64_t *to_ns) {
    if (is_folder(path) || time_range_has_clock_time(range))
        return;
    *from_ns = range->from.kind ? range->from.ns : *from_ns;
    *to_ns = range->to.kind ? range->to.ns : *to_ns;
    *range = (struct time_range){0};
}

FILE *input_create_scratch(struct input *input, struct error *error) {
    if (!(input->scratch = scratch_file_open(error)))
        return NULL;
    input->path = descriptor_path(fileno(input->scratch));
    FILE *stream = fdopen(file_duplicate(fileno(input->scratch)), "wb");
    if (!stream)
        error_set_errno(error, "cannot write a temporary file");
    return stream;
}

void input_release(struct input *input) {
    if (input->scratch)
        fclose(input->scratch);
    free(input->path);
}

struct trace *input_open(const char *path) {
    return input_open_range(path, &(struct time_range){0});
}

struct trace *input_open_range(const char *path, const struct time_range *range) {
    struct input input;
    if (!input_prepare_range(&input, path, range))
        return NULL;
    struct error error;
    struct trace *trace = trace_open(input.path, &error);
    if (!trace)
        text_say("%s", error.message);
    input_release(&input);
    return trace;
}

void input_close(struct trace *trace) {
    fflush(stdout); // so that the warnings come last where both streams share a pipe
    const char *warning;
    for (size_t i = 0; (warning = trace_warning(trace, i)); i++)
        input_warn("%s", warning);
    trace_close(trace);
}
