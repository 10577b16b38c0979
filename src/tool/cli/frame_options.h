// The options that choose which frames of stacks a command shows.
#pragma once

#include "cli/options.h"
#include "trace/reader.h"

// Zero-initialised it is the default.
struct frame_options {
    int frames; // enum frame_choice
    bool folds_inlined;
    struct words hidden, focused;
};

bool option_frames(const char *value, void *target, struct error *error);

// clang-format off
#define FRAME_OPTIONS(target)                                                                      \
    {"frames", 0, "WHICH", "both, script, native, or all with an interpreter's own (both)",        \
     option_frames, &(target).frames},                                                             \
    {"fold-inlined", 0, NULL, "charge inlined calls to the function that has them", option_flag,   \
     &(target).folds_inlined},                                                                     \
    {"hide", 0, "NAME", "charge this function or module to its caller; may be repeated",           \
     option_words, &(target).hidden},                                                              \
    {"focus", 0, "NAME", "start stacks at this function or module; may be repeated",               \
     option_words, &(target).focused}
// clang-format on

bool frame_options_are_given(const struct frame_options *options);
// For a trace that has just been opened. Warns of a name that it does not have.
void frame_options_apply(const struct frame_options *options, struct trace *trace);
void frame_options_release(struct frame_options *options);
