#include "analysis/frame_view.h"

#include "analysis/languages.h"
#include "base/array.h"
#include "base/map.h"
#include "base/memory.h"
#include "patterns/glob.h"
#include "trace/shown_stacks.h"

#include <string.h>

const char *const frame_choice_names[] = {[FRAMES_BOTH] = "both",
                                          [FRAMES_SCRIPT] = "script",
                                          [FRAMES_NATIVE] = "native",
                                          [FRAMES_ALL] = "all",
                                          NULL};

// What becomes of a recorded location. One of 0 is left out.
struct location_fate {
    uint32_t shown;
    uint32_t as_start; // from its outermost function in focus on
    bool is_in_focus, is_script;
    enum interpreter_part part;
};

// What becomes of a recorded stack, if it does and if it does not lead to a script's frame.
struct stack_fate {
    uint32_t folded, unfolded;
    bool has_script, has_focus;
    bool is_in_interpreter; // its innermost frame is a script's or its interpreter's
};

struct builder {
    const struct frame_view *view;
    struct trace *trace;
    struct location_fate *locations;
    struct map added; // by caller and location
    ARRAY(struct trace_symbol) symbols;
};

// `[kernel]` and `operator[]` are names, too.
static bool is_named(const char *pattern, const char *name) {
    return strcmp(pattern, name) == 0 || glob_matches(pattern, name, strlen(name));
}

static bool matches(struct frame_patterns patterns, const char *function, const char *module) {
    const char *slash = strrchr(module, '/');
    for (size_t i = 0; i < patterns.count; i++)
        if (is_named(patterns.items[i], function) || is_named(patterns.items[i], module) ||
            (slash && is_named(patterns.items[i], slash + 1)))
            return true;
    return false;
}

static const char *module_of(const struct trace *trace, uint32_t location) {
    return trace_module(trace, trace_location(trace, location)->module)->path;
}

bool frame_pattern_occurs(const char *pattern, const struct trace *trace) {
    for (uint32_t id = trace_last_id(trace, TRACE_LOCATIONS); id; id--) {
        size_t count;
        for (const struct trace_symbol *symbol = trace_symbols(trace, id, &count); count--;
             symbol++)
            if (matches((struct frame_patterns){&pattern, 1}, symbol->function,
                        module_of(trace, id)))
                return true;
    }
    return false;
}

// A location with those of the `innermost` frames of `id` that are to be shown, or 0 for none.
static uint32_t filtered(struct builder *builder, uint32_t id, size_t innermost) {
    const struct frame_view *view = builder->view;
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(builder->trace, id, &count);
    builder->symbols.count = 0;
    for (size_t i = view->folds_inlined ? innermost - 1 : 0; i < innermost; i++)
        if (!matches(view->hidden, symbols[i].function, module_of(builder->trace, id)))
            ARRAY_PUSH(&builder->symbols, symbols[i]);
    if (builder->symbols.count == count || !builder->symbols.count)
        return builder->symbols.count ? id : 0;
    struct trace_location place = *trace_location(builder->trace, id);
    return trace_add_location(builder->trace, place.module, place.offset, builder->symbols.items,
                              builder->symbols.count);
}

static struct location_fate fate_of_location(struct builder *builder, uint32_t id,
                                             enum interpreter_part part) {
    const struct frame_view *view = builder->view;
    const struct trace *trace = builder->trace;
    enum trace_language language = location_language(trace, id);
    size_t count, in_focus = 0;
    const struct trace_symbol *symbols = trace_symbols(trace, id, &count);
    for (size_t i = 0; i < count; i++)
        in_focus =
            matches(view->focused, symbols[i].function, module_of(trace, id)) ? i + 1 : in_focus;
    struct location_fate fate = {
        .is_in_focus = in_focus, .is_script = language_is_interpreted(language), .part = part};
    bool is_native = language == TRACE_NATIVE || language == TRACE_KERNEL;
    if (view->frames == (is_native ? FRAMES_SCRIPT : FRAMES_NATIVE))
        return fate;
    fate.shown = filtered(builder, id, count);
    fate.as_start = in_focus ? filtered(builder, id, in_focus) : 0;
    return fate;
}

// `recorded` is used again if that is what comes out.
static uint32_t extend(struct builder *builder, uint32_t caller, uint32_t location,
                       struct trace_stack recorded) {
    if (!location)
        return caller;
    if (recorded.caller == caller && recorded.location == location)
        return recorded.id;
    uint64_t key = map_pair_key(caller, location);
    if (!map_get(&builder->added, key))
        map_put(&builder->added, key, trace_add_stack(builder->trace, caller, location));
    return (uint32_t)map_get(&builder->added, key);
}

static struct stack_fate fate_of_stack(struct builder *builder, struct trace_stack stack,
                                       struct stack_fate caller, bool folds) {
    const struct location_fate *frame = &builder->locations[stack.location];
    bool is_interpreters = frame->part == IS_INTERPRETERS ||
                           (frame->part == MAY_BE_INTERPRETERS && caller.is_in_interpreter);
    struct stack_fate fate = {.has_script = folds && (caller.has_script || frame->is_script),
                              .has_focus = caller.has_focus || frame->is_in_focus,
                              .is_in_interpreter = is_interpreters || frame->is_script};
    if (!fate.has_focus)
        return fate;
    uint32_t location = caller.has_focus ? frame->shown : frame->as_start;
    if (!fate.has_script)
        fate.unfolded = extend(builder, caller.unfolded, location, stack);
    if (folds)
        fate.folded = is_interpreters && caller.has_focus
                          ? caller.folded
                          : extend(builder, caller.folded, location, stack);
    return fate;
}

static uint32_t stack_of_label(struct trace *trace, uint32_t *known, const char *name) {
    if (!*known)
        *known = trace_add_stack(trace, 0, trace_add_label(trace, name));
    return *known;
}

static uint32_t *show_stacks(struct builder *builder, uint32_t last, bool folds) {
    const struct frame_view *view = builder->view;
    struct trace *trace = builder->trace;
    struct stack_fate *fates = memory_zeroed((size_t)last + 1, sizeof *fates);
    uint32_t *shown = memory_zeroed((size_t)last + 1, sizeof *shown), outside = 0, empty = 0;
    fates[0].has_focus = !view->focused.count;
    for (size_t id = 1; id <= last; id++) {
        struct trace_stack stack = *trace_stack(trace, (uint32_t)id);
        struct stack_fate fate = fates[id] =
            fate_of_stack(builder, stack, fates[stack.caller], folds);
        shown[id] = fate.has_script ? fate.folded : fate.unfolded;
        if (!fate.has_focus)
            shown[id] = stack_of_label(trace, &outside, "[outside the focus]");
        else if (!shown[id] && stack.location)
            shown[id] = stack_of_label(trace, &empty,
                                       view->frames == FRAMES_SCRIPT ? "[no script]" : "[hidden]");
    }
    free(fates);
    return shown;
}

void frame_view_apply(const struct frame_view *view, struct trace *trace) {
    bool has_interpreted =
        trace_has_language(trace, TRACE_PYTHON) || trace_has_language(trace, TRACE_LUA);
    bool folds = has_interpreted && (view->frames == FRAMES_BOTH || view->frames == FRAMES_SCRIPT);
    if (!folds && (view->frames == FRAMES_BOTH || view->frames == FRAMES_ALL) &&
        !view->folds_inlined && !view->hidden.count && !view->focused.count)
        return;
    size_t last_location = trace_last_id(trace, TRACE_LOCATIONS);
    uint32_t last_stack = trace_last_id(trace, TRACE_STACKS);
    struct builder builder = {
        view, trace, .locations = memory_zeroed(last_location + 1, sizeof *builder.locations)};
    enum interpreter_part *parts = folds ? interpreter_parts_of(trace) : NULL;
    for (size_t id = 1; id <= last_location; id++)
        builder.locations[id] =
            fate_of_location(&builder, (uint32_t)id, parts ? parts[id] : NOT_INTERPRETERS);
    free(parts);
    trace_set_shown_stacks(trace, show_stacks(&builder, last_stack, folds), last_stack);
    free(builder.locations);
    map_free(&builder.added);
    ARRAY_FREE(&builder.symbols);
}
