#include "record/stacks/script_file.h"

#include "base/files.h"
#include "base/interner.h"
#include "base/memory.h"
#include "symbols/lua_definition.h"

#include <pthread.h>
#include <unistd.h>

enum { MOST_SOURCE_BYTES = 16 << 20 };

struct function {
    const char *name, *definition;
    uint32_t first_line;
};

struct script_file {
    enum trace_language language;
    const char *path;
    pthread_mutex_t lock; // for the rest
    struct interner strings;
    struct map functions_by_number;
    // What callers have called a Lua function, and the first that each name was used for.
    struct map names_by_first_line, first_lines_by_name;

    // For the symbolizer's thread.
    bool is_read;
    ARRAY(char) source;
    ARRAY(const char *) lines;
};

struct script_file *script_file_create(enum trace_language language, const char *path) {
    struct script_file *file = memory_zeroed(1, sizeof *file);
    *file = (struct script_file){language, path, .lock = PTHREAD_MUTEX_INITIALIZER};
    return file;
}

void script_file_destroy(struct script_file *file) {
    if (!file)
        return;
    MAP_EACH (entry, &file->functions_by_number)
        free((void *)(uintptr_t)entry->value);
    map_free(&file->functions_by_number);
    map_free(&file->names_by_first_line);
    map_free(&file->first_lines_by_name);
    interner_free(&file->strings);
    ARRAY_FREE(&file->source);
    ARRAY_FREE(&file->lines);
    free(file);
}

void script_file_add(struct script_file *file, uint32_t number, const struct trace_site *function) {
    pthread_mutex_lock(&file->lock);
    struct function *kept = memory_zeroed(1, sizeof *kept);
    *kept = (struct function){interner_keep(&file->strings, function->name),
                              interner_keep(&file->strings, function->function), function->line};
    free(map_get_pointer(&file->functions_by_number, number));
    map_put(&file->functions_by_number, number, (uintptr_t)kept);
    if (*kept->name && !map_get(&file->names_by_first_line, kept->first_line))
        map_put(&file->names_by_first_line, kept->first_line, (uintptr_t)kept->name);
    if (*kept->name && !map_get(&file->first_lines_by_name, (uintptr_t)kept->name))
        map_put(&file->first_lines_by_name, (uintptr_t)kept->name, kept->first_line);
    pthread_mutex_unlock(&file->lock);
}

// A relative path is one that the program itself could not open.
static void read_source(struct script_file *file) {
    file->is_read = true;
    int descriptor =
        file->path[0] == '/' && !path_is_stream(file->path) ? file_open_to_read(file->path) : -1;
    if (descriptor < 0)
        return;
    for (ssize_t size = 1; size > 0 && file->source.count < MOST_SOURCE_BYTES;) {
        ARRAY_RESERVE(&file->source, file->source.count + (64 << 10));
        size = read(descriptor, file->source.items + file->source.count, 64 << 10);
        file->source.count += size > 0 ? (size_t)size : 0;
    }
    close(descriptor);
    ARRAY_PUSH(&file->source, '\0');
    for (char *line = file->source.items; line;) {
        ARRAY_PUSH(&file->lines, line);
        if ((line = strchr(line, '\n')))
            *line++ = '\0';
    }
}

static const char *source_line(struct script_file *file, uint32_t number) {
    if (!file->is_read)
        read_source(file);
    return number - 1 < file->lines.count ? file->lines.items[number - 1] : "";
}

// To be freed. The definition gives one name however the function was reached.
static char *name_of_lua_function(struct script_file *file, struct function function) {
    if (!function.first_line)
        return string_copy("<main chunk>");
    const char *line =
        *function.definition ? function.definition : source_line(file, function.first_line);
    char *defined = lua_defined_name(line);
    if (defined)
        return defined;
    pthread_mutex_lock(&file->lock);
    const char *called = *function.name
                             ? function.name
                             : map_get_pointer(&file->names_by_first_line, function.first_line);
    bool is_taken =
        called && map_get(&file->first_lines_by_name, (uintptr_t)called) != function.first_line;
    pthread_mutex_unlock(&file->lock);
    // A callback is called by the name of a parameter, which says nothing of it.
    if (!called || lua_defines_argument(line))
        return string_format("<function at line %u>", function.first_line);
    return is_taken ? string_format("%s (line %u)", called, function.first_line)
                    : string_copy(called);
}

static void find_frames(void *context, uint64_t offset, struct debug_frames *frames) {
    struct script_file *file = context;
    pthread_mutex_lock(&file->lock);
    const struct function *found = map_get_pointer(&file->functions_by_number, offset >> 32);
    struct function function = found ? *found : (struct function){"", "", 0};
    pthread_mutex_unlock(&file->lock);
    char *name = file->language == TRACE_LUA ? name_of_lua_function(file, function)
                                             : string_copy(function.name);
    pthread_mutex_lock(&file->lock);
    ARRAY_PUSH(frames, (struct debug_frame){.name = interner_keep(&file->strings, name),
                                            .file = file->path,
                                            .line = (uint32_t)offset});
    pthread_mutex_unlock(&file->lock);
    free(name);
}

static void keep_open(void *context) {
    (void)context;
}

struct symbolizer *script_file_symbolizer(struct script_file *file) {
    return symbolizer_create(
        (struct symbol_table){0},
        (struct debug_source){.find = find_frames, .close = keep_open, .reader = file});
}
