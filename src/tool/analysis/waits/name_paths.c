#include "analysis/waits/name_paths.h"

#include "analysis/numbering.h"

uint32_t name_paths_depth(const struct name_paths *paths, uint32_t path) {
    return path ? paths->all.items[path - 1].depth : 0;
}

static uint32_t extend(struct name_paths *paths, uint32_t parent, const char *function) {
    uint32_t number =
        number_key(&paths->children, map_pair_key(parent, number_name(&paths->names, function)));
    struct name_path path = {parent, name_paths_depth(paths, parent) + 1};
    if (number == paths->all.count)
        ARRAY_PUSH(&paths->all, path);
    return number + 1;
}

uint32_t name_paths_of(struct name_paths *paths, uint32_t stack) {
    ARRAY(uint32_t) unknown = {0};
    uint32_t path = 0;
    for (; stack && !(path = (uint32_t)map_get(&paths->by_stack, stack));
         stack = trace_stack(paths->trace, stack)->caller)
        ARRAY_PUSH(&unknown, stack);
    while (unknown.count) {
        const struct trace_stack *frame = trace_stack(paths->trace, unknown.items[--unknown.count]);
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(paths->trace, frame->location, &count);
        while (count--)
            path = extend(paths, path, symbols[count].function);
        map_put(&paths->by_stack, frame->id, path);
    }
    ARRAY_FREE(&unknown);
    return path;
}

uint32_t name_paths_common_depth(struct name_paths *paths, uint32_t first, uint32_t second) {
    uint64_t key = map_pair_key(first, second), known = map_get(&paths->common, key);
    if (known)
        return (uint32_t)known - 1;
    while (first != second) {
        uint32_t *deeper =
            name_paths_depth(paths, first) > name_paths_depth(paths, second) ? &first : &second;
        *deeper = paths->all.items[*deeper - 1].parent;
    }
    map_put(&paths->common, key, name_paths_depth(paths, first) + 1);
    return name_paths_depth(paths, first);
}

void name_paths_free(struct name_paths *paths) {
    ARRAY_FREE(&paths->all);
    map_free(&paths->names);
    map_free(&paths->children);
    map_free(&paths->by_stack);
    map_free(&paths->common);
}
