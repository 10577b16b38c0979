#include "analysis/waits/name_paths.h"

#include "analysis/numbering.h"

static struct name_path path_at(const struct name_paths *paths, uint32_t path) {
    return path ? paths->all.items[path - 1] : (struct name_path){0};
}

uint32_t name_paths_depth(const struct name_paths *paths, uint32_t path) {
    return path_at(paths, path).depth;
}

// Two jumps of one length make a longer one, as in a skew-binary list. So the depth alone decides
// how far a jump goes.
static struct name_path child_of(const struct name_paths *paths, uint32_t parent) {
    struct name_path near = path_at(paths, parent), far = path_at(paths, near.jump);
    bool joins = near.depth - far.depth == far.depth - name_paths_depth(paths, far.jump);
    return (struct name_path){parent, near.depth + 1, joins ? far.jump : parent};
}

static uint32_t extend(struct name_paths *paths, uint32_t parent, const char *function) {
    uint32_t number =
        number_key(&paths->children, map_pair_key(parent, number_name(&paths->names, function)));
    if (number == paths->all.count) {
        struct name_path path = child_of(paths, parent);
        ARRAY_PUSH(&paths->all, path);
    }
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

static uint32_t ancestor_at(const struct name_paths *paths, uint32_t path, uint32_t depth) {
    for (struct name_path at; (at = path_at(paths, path)).depth > depth;)
        path = name_paths_depth(paths, at.jump) >= depth ? at.jump : at.parent;
    return path;
}

uint32_t name_paths_common_depth(const struct name_paths *paths, uint32_t first, uint32_t second) {
    first = ancestor_at(paths, first, name_paths_depth(paths, second));
    second = ancestor_at(paths, second, name_paths_depth(paths, first));
    while (first != second) {
        struct name_path a = path_at(paths, first), b = path_at(paths, second);
        first = a.jump != b.jump ? a.jump : a.parent;
        second = a.jump != b.jump ? b.jump : b.parent;
    }
    return name_paths_depth(paths, first);
}

void name_paths_free(struct name_paths *paths) {
    ARRAY_FREE(&paths->all);
    map_free(&paths->names);
    map_free(&paths->children);
    map_free(&paths->by_stack);
}
