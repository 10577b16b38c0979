// Writes a trace in the formats of other tools. docs/export.md says what each one holds.
#pragma once

#include "trace/reader.h"

#include <stdio.h>

enum export_format { EXPORT_PERFETTO, EXPORT_CHROME, EXPORT_FIREFOX, EXPORT_PPROF, EXPORT_FOLDED };
enum profile_kind {
    PROFILE_CPU,
    PROFILE_WAITS,
    PROFILE_HEAP,
    PROFILE_ZONES,
    PROFILE_FAULTS,
    PROFILE_USUAL
};

struct export_options {
    enum export_format format;
    // For pprof and folded stacks.
    enum profile_kind profile;
    const char *value; // the name of one of the profile's values, or NULL for its usual one
    uint32_t pool;     // of a heap profile, or 0 for the usual one
    bool is_by_thread; // folded stacks start with the process and the thread
    // Is told what the format has no room for.
    void (*notice)(const char *format, ...) PRINTF_LIKE(1, 2);
};

static inline bool export_is_timeline(enum export_format format) {
    return format <= EXPORT_FIREFOX;
}

#define CHROME_EXPORT_START "{\"displayTimeUnit\":\"ns\",\"traceEvents\":["
#define FIREFOX_EXPORT_START "{\"meta\":{\"product\":\"weft\","
// cli/export_page.c writes this format, since its page is the viewer's.
#define HTML_EXPORT_START                                                                          \
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"                      \
    "<meta name=\"generator\" content=\"weft export\">\n"

// Whether the file is an export, in any of the formats.
bool export_recognizes(const char *path);
// A failed write shows in ferror(out).
bool trace_export(struct trace *trace, const struct export_options *options, FILE *out,
                  struct error *error);
