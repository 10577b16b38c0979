// The recorder's side of the steps in wire/probes.h.
#pragma once

#include "record/linux/probes/prober.h"

// Takes the step that the struct wire_probing at `address` asks for, unless the process has stopped
// waiting on `answer` meanwhile.
void launched_answer(struct prober *prober, const struct process_image *image, uint64_t address,
                     const uint32_t *answer);
