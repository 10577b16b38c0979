// Tells a thread that has nothing to do from one whose work is held up, by where the wait lies:
// between units of work it is idle, and inside one it is blocked. Without evidence it is blocked.
// docs/waits.md has the rules. The evidence is that of the whole trace, so a range changes no
// verdict.
#pragma once

#include "analysis/waits/blocking_call.h"

struct idleness;

// The trace keeps it, until it is closed or reading is interrupted.
struct idleness *idleness_of(struct trace *trace);

// `site` is that of the innermost zone around the wait, or 0.
bool idleness_says_idle(struct idleness *idleness, const struct trace_wait *wait, uint32_t site);
// Equal for stacks that read the same.
uint32_t idleness_point_of(struct idleness *idleness, uint32_t stack, struct blocking_call *call);
