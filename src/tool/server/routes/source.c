// A source file, with the samples of each line.
//
// A trace may come from a stranger and name any file, so it must also lie in a source folder.
#include "server/routes.h"

#include "analysis/cpu/line_costs.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SOURCE_BYTES = 16 << 20 };

static bool is_named_by(const struct trace *trace, const char *file) {
    for (uint32_t id = trace_last_id(trace, TRACE_SITES); id; id--)
        if (strcmp(trace_site(trace, id)->file, file) == 0)
            return true;
    for (uint32_t id = trace_last_id(trace, TRACE_LOCATIONS); id; id--) {
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(trace, id, &count);
        while (count--)
            if (strcmp(symbols[count].file, file) == 0)
                return true;
    }
    return false;
}

// The real path of `file`, if that lies in `folder` once all links are followed; else NULL.
static char *find_in(const char *folder, const char *file) {
    char *joined = *file == '/' ? string_copy(file) : string_format("%s/%s", folder, file);
    char *root = realpath(folder, NULL), *path = realpath(joined, NULL);
    size_t length = root && strcmp(root, "/") != 0 ? strlen(root) : 0;
    bool is_inside = root && path && strncmp(path, root, length) == 0 && path[length] == '/';
    free(joined);
    free(root);
    if (is_inside)
        return path;
    free(path);
    return NULL;
}

static void put_text(struct request *request, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        request_fail(request, HTTP_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    } else if (!S_ISREG(status.st_mode) || status.st_size > MOST_SOURCE_BYTES) {
        request_fail(request, HTTP_FORBIDDEN, "%s is no regular file of at most 16 MiB", path);
    } else {
        char *text = memory_zeroed((size_t)status.st_size + 1, 1);
        if (read(descriptor, text, (size_t)status.st_size) < 0)
            request_fail(request, HTTP_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
        json_text(&request->out, "text", text);
        json_integer(&request->out, "modified_s", status.st_mtime);
        free(text);
    }
    if (descriptor >= 0)
        close(descriptor);
}

static void put_lines(struct request *request, const struct trace_filter *filter,
                      const char *file) {
    struct json *out = &request->out;
    struct line_costs costs = line_costs_compute(request->trace, filter, file);
    json_integer(out, "cpu_ns", costs.cpu_ns);
    json_open(out, "lines", '[');
    ARRAY_EACH (line, &costs.lines) {
        json_open(out, NULL, '{');
        json_integer(out, "line", line->line);
        json_integer(out, "self", line->self_ns);
        json_integer(out, "total", line->total_ns);
        json_close(out, '}');
    }
    json_close(out, ']');
    ARRAY_FREE(&costs.lines);
}

void route_source(struct request *request) {
    struct trace_filter filter = request_filter(request);
    const char *file = request_text(request, "file");
    if (!*file || !is_named_by(request->trace, file))
        request_fail(request, HTTP_FORBIDDEN, "the trace names no file '%s'", file);
    if (request_failed(request))
        return;
    char *path = NULL;
    for (const char *const *folder = request->options->source_folders; *folder && !path; folder++)
        path = find_in(*folder, file);
    if (path)
        put_text(request, path);
    else
        request_fail(request, HTTP_FORBIDDEN,
                     "%s is not in the working folder: name its folder with weft view --source DIR",
                     file);
    free(path);
    if (!request_failed(request))
        put_lines(request, &filter, file);
}
