#include "analysis/cpu/hot_files.h"

#include "analysis/cpu/cpu_time.h"
#include "analysis/numbering.h"
#include "analysis/stack_walk.h"

struct census {
    struct hot_files files;
    struct map numbers;
    struct hot_file nameless;
};

static bool ends_in(const char *path, const char *end) {
    size_t length = strlen(path), wanted = strlen(end);
    return length > wanted && path[length - wanted - 1] == '/' &&
           !strcmp(path + length - wanted, end);
}

const char *source_name_in_stacks(const struct trace *trace, const char *name) {
    const char *end = name, *found = NULL;
    while (!strncmp(end, "./", strlen("./")) || !strncmp(end, "../", strlen("../")))
        end = strchr(end, '/') + 1;
    for (uint32_t id = *name && *name != '/' ? trace_last_id(trace, TRACE_LOCATIONS) : 0; id;
         id--) {
        size_t count;
        for (const struct trace_symbol *symbol = trace_symbols(trace, id, &count); count--;
             symbol++) {
            if (symbol->file == found || !ends_in(symbol->file, end))
                continue;
            if (found)
                return name;
            found = symbol->file;
        }
    }
    return found ? found : name;
}

static struct hot_file *file_named(struct census *census, const char *name) {
    if (!*name)
        return &census->nameless;
    size_t number = number_name(&census->numbers, name);
    ARRAY_EXTEND(&census->files, number + 1);
    census->files.items[number].name = name;
    return &census->files.items[number];
}

static void list_files(struct census *census, const struct trace *trace) {
    struct map seen = {0};
    for (uint32_t id = trace_last_id(trace, TRACE_SITES); id; id--) {
        const char *name = trace_site(trace, id)->file;
        if (!map_get(&seen, (uintptr_t)name))
            file_named(census, source_name_in_stacks(trace, name))->has_site = true;
        map_put(&seen, (uintptr_t)name, 1);
    }
    map_free(&seen);
    for (uint32_t id = trace_last_id(trace, TRACE_LOCATIONS); id; id--) {
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(trace, id, &count);
        while (count--)
            file_named(census, symbols[count].file);
    }
}

static void add_stack(struct census *census, const struct trace *trace, uint32_t stack,
                      int64_t ns) {
    for (struct stack_walk walk = stack_walk_as_shown(trace, stack); stack_walk_next(&walk);) {
        struct hot_file *file = file_named(census, walk.symbol->file);
        add_capped(&file->total_ns, file->last_stack != stack ? ns : 0);
        file->last_stack = stack;
    }
}

static void add_time(void *ns_by_stack, const struct cpu_time *time) {
    add_capped_by_key(ns_by_stack, time->sample.stack, time->cost.weight);
}

static int compare_heat(const void *first, const void *second) {
    const struct hot_file *a = first, *b = second;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return a->has_site != b->has_site ? b->has_site - a->has_site : strcmp(a->name, b->name);
}

struct hot_files hot_files_compute(struct trace *trace) {
    struct census census = {0};
    struct map ns_by_stack = {0};
    list_files(&census, trace);
    cpu_time_walk(trace, &TRACE_EVERYTHING, add_time, &ns_by_stack);
    MAP_EACH (entry, &ns_by_stack)
        add_stack(&census, trace, (uint32_t)entry->key, (int64_t)entry->value);
    map_free(&ns_by_stack);
    map_free(&census.numbers);
    ARRAY_SORT(&census.files, compare_heat);
    return census.files;
}
