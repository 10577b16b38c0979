#include "record/drain/catches.h"

#include "record/drain/nesting.h"

// NULL for a zone that is no function's.
static const struct place_functions *function_of(struct stream *stream, uint32_t wire_id) {
    struct function_sites *functions = &stream->context->functions;
    uint64_t frame = map_get(&functions->frames, wire_id);
    const struct place_functions *known =
        frame ? function_sites_at(functions, live_stacks_place(functions->stacks, frame,
                                                               stream->identity.image.outer_pid))
              : NULL;
    return known && known->count ? known : NULL;
}

// How many zones are open up to the innermost whose function is still on the stack. They go by
// their names, since an inlined function has no frame.
static size_t count_remaining(struct stream *stream, uint32_t stack) {
    struct function_sites *functions = &stream->context->functions;
    ARRAY(uint64_t) names = {0}; // innermost first
    while (stack) {
        struct code_place place;
        stack = stacks_step(functions->stacks->stacks, stack, &place);
        const struct place_functions *known = function_sites_at(functions, place);
        for (size_t i = known ? known->count : 0; i--;)
            ARRAY_PUSH(&names, known->items[i]);
    }
    size_t remaining = 0;
    for (size_t depth = 0; depth < stream->open.count && names.count; depth++) {
        const struct place_functions *function = function_of(stream, stream->open.items[depth]);
        size_t end = function ? names.count : 0;
        while (end && names.items[end - 1] != function->items[0])
            end--;
        if (end) {
            names.count = end - 1;
            remaining = depth + 1;
        }
    }
    ARRAY_FREE(&names);
    return remaining;
}

// GCC's code reports every exit, and a marked zone ends by itself.
static bool may_have_been_left(struct stream *stream) {
    const struct place_functions *function =
        stream->open.count ? function_of(stream, *ARRAY_LAST(&stream->open)) : NULL;
    return function && function->is_by_clang;
}

void catches_take(struct stream *stream, uint32_t stack) {
    struct function_sites *functions = &stream->context->functions;
    if (stream->fiber_depth || stream->too_deep ||
        !stacks_reaches_entry(functions->stacks->stacks, stack))
        return;
    pthread_mutex_lock(&functions->lock);
    size_t remaining = may_have_been_left(stream) ? count_remaining(stream, stack) : SIZE_MAX;
    while (stream->open.count > remaining && may_have_been_left(stream))
        nesting_end(stream, *ARRAY_LAST(&stream->open));
    pthread_mutex_unlock(&functions->lock);
}
