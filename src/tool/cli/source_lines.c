#include "cli/source_lines.h"

#include "base/date.h"
#include "base/files.h"
#include "base/text.h"
#include "patterns/glob.h"
#include "server/source_files.h"

#include <stdio.h>

// A stranger's trace may name any file, so outside the folders only these are read.
#define SOURCE_NAMES                                                                               \
    "*.c *.h *.cc *.cpp *.cxx *.hh *.hpp *.hxx *.inl *.tcc *.S *.s *.rs *.go *.zig *.d *.vala "    \
    "*.f *.f90 *.swift *.py *.pyx *.lua *.js *.java *.cs */include/c++/*"

struct read_source {
    char *name, *text;
    bool is_newer;
    ARRAY(const char *) lines;
};

struct source_lines source_lines_open(const struct trace *trace, const struct words *folders) {
    struct source_lines lines = {0};
    const char *started = trace_info(trace, "started", 0);
    if (!started || !date_parse(started, &lines.recorded_s))
        lines.recorded_s = INT64_MAX;
    ARRAY_EACH (folder, folders)
        ARRAY_PUSH(&lines.folders, *folder);
    ARRAY_PUSH(&lines.folders, ".");
    ARRAY_PUSH(&lines.folders, NULL);
    return lines;
}

static struct read_source read_source(const struct source_lines *lines, const char *name) {
    struct read_source source = {.name = string_copy(name)};
    struct source_file file;
    struct error error;
    char *real = path_find_real(name);
    bool is_read = (real && glob_list_matches(SOURCE_NAMES, real) &&
                    source_file_read_at(real, &file, &error)) ||
                   source_file_read(lines->folders.items, name, &file, &error);
    free(real);
    if (!is_read)
        return source;
    source.text = file.text;
    source.is_newer = file.modified_s > lines->recorded_s;
    for (char *line = file.text + (strncmp(file.text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0); *line;) {
        char *end = line + strcspn(line, "\n"), *next = end + (*end != '\0');
        end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
        ARRAY_PUSH(&source.lines, line);
        line = next;
    }
    return source;
}

const char *source_lines_get(void *context, const char *file, uint32_t line) {
    struct source_lines *lines = context;
    size_t index = 0;
    while (index < lines->files.count && strcmp(lines->files.items[index].name, file) != 0)
        index++;
    if (index == lines->files.count)
        ARRAY_PUSH(&lines->files, read_source(lines, file));
    const struct read_source *source = &lines->files.items[index];
    return line && line <= source->lines.count ? source->lines.items[line - 1] : NULL;
}

void source_lines_close(struct source_lines *lines) {
    bool has_told = false;
    fflush(stdout);
    ARRAY_EACH (source, &lines->files) {
        if (source->is_newer)
            text_say("%s is newer than the recording, so its lines may have moved", source->name);
        if (!source->text && !has_told)
            text_say("did not find %s: --source DIR adds a folder", source->name);
        has_told |= !source->text;
        free(source->name);
        free(source->text);
        ARRAY_FREE(&source->lines);
    }
    ARRAY_FREE(&lines->files);
    ARRAY_FREE(&lines->folders);
}
