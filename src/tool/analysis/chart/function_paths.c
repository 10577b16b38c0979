#include "analysis/chart/function_paths.h"

#include "analysis/numbering.h"
#include "analysis/own_code.h"
#include "analysis/patterns.h"
#include "trace/shown_stacks.h"

// They are left out only while nothing else has come, so a nameless function of libc is one too.
static const char *const start_ups[] = {"_start",
                                        "__libc_start_*",
                                        "libc.so.6+0x*",
                                        "clone",
                                        "clone3",
                                        "__clone*",
                                        "start_thread",
                                        "thread_start",
                                        "libstdc++.so*+0x*",
                                        "execute_native_thread_routine",
                                        "std::thread::_State_impl<*",
                                        "RtlUserThreadStart",
                                        "BaseThreadInitThunk",
                                        "*CRTStartup",
                                        "__scrt_common_main*",
                                        "invoke_main"};

static const char *const system_libraries[] = {"*/libc.so*", "*/libc-*.so", "*/libpthread*",
                                               "*ntdll.dll", "*[Kk][Ee][Rr][Nn][Ee][Ll]*.dll"};

// The standard library's templates lie between a thread's start and its function. One of them may
// have the name of the program's own, such as operator().
static uint32_t function_of(struct function_paths *paths, const struct trace_symbol *symbol,
                            uint32_t module, bool may_be_start_up) {
    const char *name = symbol->function;
    bool is_librarys = may_be_start_up && file_is_of_language_library(symbol->file);
    uint32_t name_number = 2 * (uint32_t)number_name(&paths->name_numbers, name) + is_librarys;
    uint32_t number = number_key(&paths->function_numbers, map_pair_key(module, name_number));
    if (number < paths->functions.count)
        return number;
    const char *path = trace_module(paths->trace, module)->path;
    bool is_kernel = strcmp(path, "[kernel]") == 0;
    ARRAY_PUSH(&paths->functions,
               (struct path_function){name, module, is_librarys || MATCHES_ANY(name, start_ups),
                                      is_kernel, is_kernel || MATCHES_ANY(path, system_libraries)});
    return number;
}

static bool is_starting_up(const struct function_paths *paths, uint32_t path) {
    const struct function_path *outer = &paths->all.items[path];
    return outer->levels == 1 && paths->functions.items[outer->function].is_start_up;
}

static uint32_t callee_of(struct function_paths *paths, uint32_t caller, uint32_t function) {
    struct function_path outer = paths->all.items[caller];
    if (outer.levels == PATH_MOST_LEVELS)
        return caller;
    // Such a frame stays only as long as it is the innermost. A stripped _start has no name.
    const struct path_function *callee = &paths->functions.items[function];
    if (!callee->is_kernel &&
        (is_starting_up(paths, caller) ||
         (outer.levels == 1 && strcmp(callee->name, "__libc_start_main") == 0)))
        outer = paths->all.items[caller = 0];
    uint32_t path = number_key(&paths->by_caller_and_function, map_pair_key(caller, function)) + 1;
    if (path == paths->all.count)
        ARRAY_PUSH(&paths->all,
                   (struct function_path){caller, function, (uint16_t)(outer.levels + 1),
                                          (uint16_t)(outer.user_levels + !callee->is_kernel)});
    return path;
}

static uint32_t descend(struct function_paths *paths, uint32_t path, uint32_t location) {
    uint32_t module = trace_location(paths->trace, location)->module;
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(paths->trace, location, &count);
    while (count--)
        path = callee_of(paths, path,
                         function_of(paths, &symbols[count], module, is_starting_up(paths, path)));
    return path;
}

uint32_t function_path_of(struct function_paths *paths, uint32_t stack) {
    stack = trace_shown_stack(paths->trace, stack);
    if (stack < paths->by_stack.count && paths->by_stack.items[stack])
        return paths->by_stack.items[stack] - 1;
    ARRAY_EXTEND(&paths->all, 1);
    ARRAY_EXTEND(&paths->by_stack, (size_t)stack + 1);
    uint32_t *known = paths->by_stack.items;
    known[0] = 1;
    for (; !known[stack]; stack = trace_stack(paths->trace, stack)->caller)
        ARRAY_PUSH(&paths->unresolved, stack);
    uint32_t path = known[stack] - 1;
    while (paths->unresolved.count) {
        stack = paths->unresolved.items[--paths->unresolved.count];
        path = descend(paths, path, trace_stack(paths->trace, stack)->location);
        known[stack] = path + 1;
    }
    return path;
}

uint32_t function_path_cut(const struct function_paths *paths, uint32_t path, uint32_t levels) {
    while (paths->all.items[path].levels > levels)
        path = paths->all.items[path].caller;
    return paths->all.items[path].levels == levels ? path : 0;
}

uint32_t function_path_shared(const struct function_paths *paths, uint32_t one, uint32_t other) {
    const struct function_path *all = paths->all.items;
    while (one != other) {
        if (all[one].levels > all[other].levels)
            one = all[one].caller;
        else
            other = all[other].caller;
    }
    while (one && paths->functions.items[all[one].function].is_system)
        one = all[one].caller;
    return one;
}

void function_paths_free(struct function_paths *paths) {
    ARRAY_FREE(&paths->functions);
    ARRAY_FREE(&paths->all);
    map_free(&paths->name_numbers);
    map_free(&paths->function_numbers);
    map_free(&paths->by_caller_and_function);
    ARRAY_FREE(&paths->by_stack);
    ARRAY_FREE(&paths->unresolved);
}
