// Which processes did the work, as against the scripts and launchers around them.
#pragma once

#include "trace/reader.h"

// How much a process did, by the measures in the order in which they count.
struct process_effort {
    bool has_zones; // if any process has, those without do not count
    int64_t cpu_ns, zone_ns, events;
};

struct main_work {
    uint32_t process;       // the first of those that did much; 0 if very many shared the work
    int64_t from_ns, to_ns; // in which they lived
};

// `efforts` is by process.
struct main_work main_work_of(const struct trace *trace, const struct process_effort *efforts);
