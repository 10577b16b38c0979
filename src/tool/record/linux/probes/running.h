// Probes in a process that has loaded the hooks on the recorder's word.
#pragma once

#include "record/linux/patching/remote_call.h"
#include "record/linux/probes/area.h"
#include "record/linux/probes/prober.h"

// Starts with the first two set, and the rest zero.
struct running_probes {
    struct prober *prober;
    const struct process_image *image;
    ARRAY(struct probe_area) areas;
    size_t refused; // as their code is not as in the file
};

// Before any thread is stopped, as it takes time.
void running_probes_plan(struct running_probes *probes);
// Adopts the areas that an earlier round has left. False if any is still missing. `patching` is the
// address of the process's struct wire_patching.
bool running_probes_find(struct running_probes *probes, uint64_t patching);
bool running_probes_map(struct running_probes *probes, uint64_t patching,
                        const struct remote_caller *caller, struct error *error);
// Whether a jump is still to be written.
bool running_probes_lack_jumps(const struct running_probes *probes);
// False if a thread was in the way of some.
bool running_probes_write_jumps(struct running_probes *probes,
                                const struct stopped_threads *threads);
void running_probes_free(struct running_probes *probes);
