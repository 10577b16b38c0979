// All that a recording keeps about its probes.
#pragma once

#include "record/linux/probes/plan.h"
#include "record/linux/probes/signatures.h"
#include "record/linux/probes/uprobes.h"

struct prober {
    struct modules *modules;
    struct probe_planner planner;
    struct export_signatures signatures;
    struct uprobes *uprobes;
};
