// Which functions --probe means, and what to say of the patterns that met none.
#pragma once

#include "base/interner.h"
#include "record/call_request.h"
#include "wire/probes.h"

enum { MOST_SUGGESTIONS = 3 };

struct pattern_outcome {
    bool is_matched, has_met_module;
    bool has_done;                // the second part of START..DONE has matched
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
    bool is_named;          // in full, and not by a wildcard alone
    const char *signature;  // that the user gave, or NULL
    const char *frame_name; // or NULL
};

// `module` is a file's name. A symbol goes by itself, demangled, without its parameters, and
// without a compiler's suffix.
struct probe_verdict probe_names_judge(struct probe_names *names, const char *symbol,
                                       const char *module);

struct mark_verdict {
    struct probe_verdict probe;
    enum wire_mark_step step; // that a pattern of the form START..DONE gives it
    const char *start;        // the first part of that pattern, as long as `names` lasts
};

struct mark_verdict probe_names_judge_mark(struct probe_names *names, const char *provider,
                                           const char *name, const char *module);
// Whether any pattern is for marks, or else whether any is for functions.
bool probe_names_ask_for(const struct probe_names *names, bool marks);
void probe_names_see_module(struct probe_names *names, const char *module);
// For a module that is never probed.
void probe_names_see_unprobed(struct probe_names *names, const char *symbol, const char *module);
// Whether a pattern names the module itself.
bool probe_names_mention(const struct probe_names *names, const char *module);
// As messages give it. It lasts as long as `names`.
const char *probe_names_shown(struct probe_names *names, const char *symbol);
void probe_names_explain(const struct probe_names *names,
                         void (*say)(void *context, const char *line), void *context);
