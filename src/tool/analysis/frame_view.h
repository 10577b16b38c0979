// Which frames of the stacks are shown. The cost of one that is not goes to its caller.
#pragma once

#include "trace/reader.h"

enum frame_choice {
    FRAMES_BOTH, // without an interpreter's own, in a stack that has a script's
    FRAMES_SCRIPT,
    FRAMES_NATIVE,
    FRAMES_ALL,
};
// By that enum. Ends with NULL.
extern const char *const frame_choice_names[];

// A pattern is the name of a function or a module, or a shell pattern for it.
struct frame_patterns {
    const char *const *items;
    size_t count;
};

// Zero-initialised it is the default.
struct frame_view {
    enum frame_choice frames;
    bool folds_inlined;
    struct frame_patterns hidden;
    struct frame_patterns focused; // stacks start at the outermost match, and the rest are one row
};

// Sets the shown stacks of a trace that has just been opened: see trace/shown_stacks.h.
void frame_view_apply(const struct frame_view *view, struct trace *trace);
// Whether any recorded frame matches.
bool frame_pattern_occurs(const char *pattern, const struct trace *trace);
