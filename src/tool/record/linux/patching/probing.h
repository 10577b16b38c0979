// The recorder's side of wire/probes.h.
#pragma once

#include "record/linux/patching/probe_plan.h"

// Takes the step that the process asks for at `address`, unless `answer` shows that it has stopped
// waiting.
void probing_answer(struct probe_planner *planner, const struct process_image *image,
                    struct modules *modules, uint64_t address, const uint32_t *answer);
