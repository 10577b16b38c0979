// What the user must know of a recording's probes: patterns that met nothing, and functions that
// are not seen or only in part.
#pragma once

#include "record/linux/probes/plan.h"

void probes_explain(const struct probe_planner *planner,
                    void (*say)(void *context, const char *line), void *context);
