// Where and when a trace is from: its labels, its hosts, and its identity.
#pragma once

#include "trace/reader.h"

#define LABEL_KEY "label" // in `info`, as KEY=VALUE
#define MERGED_KEY "merged_from"

// The CPUs of a merge's second host are numbered from this, and so on.
enum { CPUS_PER_HOST = 1000 };

struct label {
    const char *key, *value; // neither need end with a NUL
    int key_length, value_length;
};

// That of that index, from 0, of those that a process has of its own, or with 0 of those of the
// whole trace. False past the last.
bool trace_label(const struct trace *trace, uint32_t process, size_t index, struct label *label);

static inline const struct trace_host *trace_host_of(const struct trace *trace, uint32_t thread) {
    return trace_definition(trace, TRACE_HOSTS,
                            trace_process(trace, trace_thread(trace, thread)->process)->host);
}

// Its command, and in a merge its host. Release it with free().
char *trace_process_title(const struct trace *trace, uint32_t id);

// 32 hexadecimal digits. They are the same for one recording as it grows and gets its symbols, and
// differ for its cuts, whose ids of stacks and threads differ too.
struct trace_identity {
    char text[33];
};
struct trace_identity trace_identify(struct trace *trace);
