#include "record/linux/probes/running.h"

#include "arch/trampolines.h"
#include "record/linux/patching/areas.h"
#include "record/linux/patching/safe_points.h"
#include "record/stacks/modules.h"

void running_probes_plan(struct running_probes *probes) {
    struct prober *prober = probes->prober;
    ARRAY_EACH (module, &probes->image->modules) {
        if (!prober->planner.names.request->wire.rule_count)
            return;
        struct probe_area area = {.module = module,
                                  .plan = probe_plan_of(&prober->planner, module)};
        if (!area.plan->patched.count)
            continue;
        probe_area_assemble(&area);
        ARRAY_PUSH(&probes->areas, area);
    }
}

static void settle(const struct running_probes *probes, struct probe_area *area,
                   const struct wire_patching *patching) {
    area->entrances = patching->probes.entrances;
    probe_area_assemble(area);
    modules_add_own_code(probes->prober->modules, area->place, area->content.count);
}

bool running_probes_find(struct running_probes *probes, uint64_t address) {
    struct wire_patching patching;
    bool has_all = true, is_read = address && process_image_peek(probes->image, address, &patching,
                                                                 sizeof patching);
    ARRAY_EACH (area, &probes->areas) {
        if (!area->place && is_read &&
            (area->place = probe_areas_find(probes->image, patching.probe_areas,
                                            probe_area_header(area)->identity, &area->first_hook)))
            settle(probes, area, &patching);
        has_all &= area->place != 0;
    }
    return has_all;
}

// It is linked only once it is whole.
static bool map_area(const struct running_probes *probes, struct probe_area *area, uint64_t address,
                     const struct remote_caller *caller, struct error *error) {
    struct wire_patching patching;
    if (!process_image_peek(probes->image, address, &patching, sizeof patching))
        return error_set(error, "it has ended");
    if (patching.hook_count + area->hooks.count > ARCH_STUBS)
        return error_set(error, "a process can have 32,768 probes in its life, so narrow --probe");
    if (!(area->place = area_map_near(caller, area->module, probe_area_mapped_bytes(area), error)))
        return false;
    area->first_hook = (uintptr_t)patching.probes.hooks + patching.hook_count * sizeof(struct hook);
    settle(probes, area, &patching);
    probe_area_header(area)->next = patching.probe_areas;
    uint64_t linked[] = {area->place, patching.hook_count + area->hooks.count};
    _Static_assert(offsetof(struct wire_patching, hook_count) ==
                       offsetof(struct wire_patching, probe_areas) + sizeof *linked,
                   "one write sets both");
    return (probe_area_write(area, probes->image) &&
            process_image_poke(probes->image, address + offsetof(struct wire_patching, probe_areas),
                               linked, sizeof linked)) ||
           error_set(error, "it has ended");
}

bool running_probes_map(struct running_probes *probes, uint64_t patching,
                        const struct remote_caller *caller, struct error *error) {
    ARRAY_EACH (area, &probes->areas)
        if (!area->place && !map_area(probes, area, patching, caller, error))
            return false;
    return true;
}

bool running_probes_lack_jumps(const struct running_probes *probes) {
    ARRAY_EACH (area, &probes->areas)
        ARRAY_EACH (probe, &area->plan->patched)
            if (probe->displaced.length && probe_is_as_in_file(probes->image, area->module, probe))
                return true;
    return false;
}

bool running_probes_write_jumps(struct running_probes *probes,
                                const struct stopped_threads *threads) {
    struct resumptions busy = threads_resume_at(probes->image, threads);
    size_t delayed = probes->refused = 0;
    ARRAY_EACH (area, &probes->areas) {
        struct jump_counts counts = probe_area_write_jumps(area, probes->image, &busy);
        delayed += counts.delayed;
        probes->refused += counts.refused;
    }
    ARRAY_FREE(&busy);
    return !delayed;
}

void running_probes_free(struct running_probes *probes) {
    ARRAY_EACH (area, &probes->areas)
        probe_area_free(area);
    ARRAY_FREE(&probes->areas);
}
