// The line that starts a sample in the output of `perf script`:
//
//   COMMAND [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] [ADDRESS SYMBOL (MODULE)]
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct word {
    const char *text;
    size_t length;
};

// Points into the line. What the line lacks is empty or 0.
struct perf_header {
    struct word command, pid, tid, event;
    bool has_time;
    int64_t time_ns, period;
    const char *rest;
};

bool perf_header_parse(const char *line, struct perf_header *header);
