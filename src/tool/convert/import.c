#include "convert/import.h"

#include "convert/import/formats.h"
#include "convert/import/lines.h"
#include "trace/block.h"

enum { LINES_TO_JUDGE_BY = 64 };

struct format {
    const char *name;
    bool (*read)(struct importer *importer, struct source *source, struct error *error);
};

static const struct format chrome = {"Chrome JSON", chrome_read};
static const struct format perf = {"perf script", perf_script_read};
static const struct format folded = {"folded stacks", folded_read};
static const struct format pprof = {"pprof", pprof_read};
static const struct format perf_data = {"perf.data", perf_data_read};

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t\r\n");
}

// Those of JavaScript, which the JSON's reader allows.
static const char *skip_comments(const char *text) {
    for (;;) {
        text = skip_blanks(text);
        const char *closing = strncmp(text, "//", 2) == 0   ? "\n"
                              : strncmp(text, "/*", 2) == 0 ? "*/"
                                                            : NULL;
        const char *end = closing ? strstr(text + 2, closing) : NULL;
        if (!end)
            return text;
        text = end + strlen(closing);
    }
}

// A folded stack may well start with "[unknown]" or "{closure}".
static bool starts_like_json(const char *text) {
    char next = *skip_blanks(text + (*text != '\0'));
    return (*text == '[' && strchr("{]", next)) || (*text == '{' && strchr("\"}", next));
}

static const struct format *format_of_lines(const char *start) {
    char *copy = string_copy(start), *rest = copy;
    size_t lines = 0, stacks = 0, samples = 0;
    while (rest && lines < LINES_TO_JUDGE_BY) {
        char *line = strsep(&rest, "\n");
        line_trim(line, strlen(line));
        if (!*line || line_is_comment(line))
            continue;
        lines++;
        stacks += folded_recognizes(line);
        samples += perf_script_recognizes(line, rest ? rest : "");
    }
    free(copy);
    return samples ? &perf : stacks && stacks * 2 >= lines ? &folded : NULL;
}

static const struct format *format_of(struct source *source, const char *path,
                                      struct error *error) {
    struct chunk start;
    if (!source_peek_raw(source, &start, error))
        return NULL;
    if (perf_data_recognizes(start))
        return &perf_data;
    if (pprof_recognizes(start))
        return &pprof;
    if (!source_peek(source, &start, error))
        return NULL;
    const char *text = skip_comments(start.bytes);
    const struct format *format = starts_like_json(text) ? &chrome : format_of_lines(start.bytes);
    if (!format && (*text == '[' || *text == '{'))
        format = &chrome; // which can say where the fault is
    if (format)
        return format;
    if (strncmp(start.bytes, FILE_MAGIC, FILE_MAGIC_BYTES) == 0)
        error_set(error,
                  "%s is a weft trace, which needs no import; if you have compressed it, undo that",
                  path);
    else
        error_set(error, "%s is not a weft trace%s", path,
                  start.size ? ", nor Chrome JSON, a .cpuprofile, pprof, speedscope's format, "
                               "perf.data, perf script text or folded stacks"
                             : ": it is empty");
    return NULL;
}

static bool read_as(const struct format *format, struct importer *importer, struct source *source,
                    struct error *error) {
    if (importer->options.value && format != &pprof)
        return error_set(error, "--value is for pprof files, and %s is none", importer->path);
    if (importer->options.wants_lines && format != &perf_data)
        return error_set(error, "--lines is for perf.data, and %s is none", importer->path);
    importer->result.format = format->name;
    return format->read(importer, source, error) && importer_can_go_on(importer, error);
}

bool trace_import(FILE *file, const char *path, struct trace_writer *writer,
                  const struct import_options *options, struct import_result *result,
                  struct error *error) {
    struct source *source = source_open(file, path);
    struct importer importer = {.path = path,
                                .writer = writer,
                                .options = *options,
                                .first_ns = INT64_MAX,
                                .last_ns = INT64_MIN};
    const struct format *format = format_of(source, path, error);
    bool is_read = format && read_as(format, &importer, source, error);
    if (is_read && source_shortfall(source))
        importer_note(&importer, "%s", source_shortfall(source));
    source_close(source);
    is_read = is_read && importer_finish(&importer, error);
    *result = importer.result;
    importer_free(&importer);
    return is_read;
}
