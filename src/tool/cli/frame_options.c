#include "cli/frame_options.h"

#include "analysis/frame_view.h"
#include "base/array.h"
#include "base/units.h"
#include "cli/input.h"

bool option_frames(const char *value, void *target, struct error *error) {
    return parse_choice(value, frame_choice_names, target, error);
}

bool frame_options_are_given(const struct frame_options *options) {
    return options->frames || options->folds_inlined || options->hidden.count ||
           options->focused.count;
}

static struct frame_patterns checked(const struct words *patterns, const struct trace *trace) {
    ARRAY_EACH (pattern, patterns)
        if (!frame_pattern_occurs(*pattern, trace))
            input_warn("no stack has a function or a module named '%s'", *pattern);
    return (struct frame_patterns){patterns->items, patterns->count};
}

void frame_options_apply(const struct frame_options *options, struct trace *trace) {
    frame_view_apply(&(struct frame_view){(enum frame_choice)options->frames,
                                          options->folds_inlined, checked(&options->hidden, trace),
                                          checked(&options->focused, trace)},
                     trace);
}

void frame_options_release(struct frame_options *options) {
    ARRAY_FREE(&options->hidden);
    ARRAY_FREE(&options->focused);
}
