// Which functions --probe means, and what to say of the patterns that met none.
#pragma once

#include "base/interner.h"
#include "record/call_request.h"

enum { MOST_SUGGESTIONS = 3 };

struct pattern_outcome {
    bool is_matched, has_met_module;
    const char *library_function; // that it names in a module which is never probed, or NULL
    struct suggestion {
        const char *name;
        size_t distance;
    } suggestions[MOST_SUGGESTIONS]; // the nearest first
};

// Zero-initialised but for `request` it is ready.
struct probe_names {
    const struct call_request *request;
    struct pattern_outcome outcomes[WIRE_MAX_CALL_RULES];
    struct interner texts;
    bool has_stripped_program;
};

struct probe_verdict {
    bool is_wanted;
    const char *signature;  // that the user gave, or NULL
    const char *frame_name; // or NULL
};

// `module` is a file's name. A symbol goes by itself, demangled, without its parameters, and
// without a compiler's suffix.
struct probe_verdict probe_names_judge(struct probe_names *names, const char *symbol,
                                       const char *module);
// For a module that is never probed.
void probe_names_see_unprobed(struct probe_names *names, const char *symbol, const char *module);
// Whether a pattern names the module itself.
bool probe_names_mention(const struct probe_names *names, const char *module);
// As messages give it. It lasts as long as `names`.
const char *probe_names_shown(struct probe_names *names, const char *symbol);
void probe_names_explain(const struct probe_names *names,
                         void (*say)(void *context, const char *line), void *context);
