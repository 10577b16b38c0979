// Finds the largest names in a pass that keeps one number for each, so that whole statistics are
// needed for only those.
#pragma once

#include "analysis/zones/zone_stats.h"
#include "base/map.h"

// Whether the trace has so many names that choosing saves much memory.
bool zone_names_are_worth_choosing(const struct trace *trace, size_t most);
// Puts the first site of each chosen name into `chosen`. Returns how many names match.
size_t zone_names_choose(struct trace *trace, const struct trace_filter *filter,
                         struct zone_choice choice, struct map *chosen);
