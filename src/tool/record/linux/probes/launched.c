#include "record/linux/probes/launched.h"

#include "record/linux/patching/areas.h"
#include "record/linux/probes/area.h"
#include "record/stacks/modules.h"
#include "wire/layout.h"

struct step {
    struct prober *prober;
    const struct process_image *image;
    const struct image_module *module;
    struct wire_probing probing;
    const uint32_t *answer;
};

static bool is_awaited(const struct step *step) {
    return __atomic_load_n(step->answer, __ATOMIC_SEQ_CST) == WIRE_PAUSE_IS_HEARD;
}

// A process asks about all its modules again after one was unloaded.
static bool lacks_probes(const struct step *step, const struct probe_plan *plan) {
    enum { LOOKED_AT = 8 }; // as a debugger or the heap's hooks may have changed some
    for (size_t i = 0; i < plan->patched.count && i < LOOKED_AT; i++)
        if (plan->patched.items[i].displaced.length &&
            probe_is_as_in_file(step->image, step->module, &plan->patched.items[i]))
            return true;
    return false;
}

static bool take_probe_step(struct step *step) {
    struct wire_probing *probing = &step->probing;
    struct probe_plan *plan = probe_plan_of(&step->prober->planner, step->module);
    if (probing->step == WIRE_PROBES_PLAN) {
        probing->has_uprobes =
            uprobes_place(step->prober->uprobes, step->image->pid, step->module->file, plan, false);
        if (!lacks_probes(step, plan))
            return true;
    }
    struct probe_area area = {step->module, plan, probing->place, probing->first_hook,
                              .entrances = probing->entrances};
    probe_area_assemble(&area);
    bool is_done =
        probing->count == area.hooks.count && probing->bytes == probe_area_mapped_bytes(&area);
    if (probing->step == WIRE_PROBES_PLAN) {
        probing->count = area.hooks.count;
        probing->bytes = probe_area_mapped_bytes(&area);
        is_done = (probing->place =
                       area_find_free_place(step->image->pid, step->module, probing->bytes)) != 0;
    } else if (is_done) {
        modules_add_own_code(step->prober->modules, probing->place, probing->bytes);
        is_done = is_awaited(step) && probe_area_write(&area, step->image) &&
                  !probe_area_write_jumps(&area, step->image, &(struct resumptions){0}).refused;
    }
    probe_area_free(&area);
    return is_done;
}

static bool take_signature_step(struct step *step) {
    struct wire_probing *probing = &step->probing;
    struct bytes table = {0};
    probing->count =
        export_signatures_put(&step->prober->signatures, step->module, probing->place, &table);
    bool is_done = probing->step == WIRE_SIGNATURES_PLAN ||
                   (probing->bytes == table.count && is_awaited(step) &&
                    process_image_poke(step->image, probing->place, table.items, table.count));
    probing->bytes = table.count;
    ARRAY_FREE(&table);
    return is_done;
}

// A module without a file that can be read, such as the vDSO, has no probes.
void launched_answer(struct prober *prober, const struct process_image *image, uint64_t address,
                     const uint32_t *answer) {
    struct step step = {prober, image, .answer = answer};
    struct wire_probing *probing = &step.probing;
    if (!process_image_peek(image, address, probing, sizeof *probing))
        return;
    ARRAY_EACH (module, &image->modules)
        step.module = image_module_holds(module, probing->module) ? module : step.module;
    if (!step.module)
        probing->is_done = probing->step == WIRE_PROBES_PLAN;
    else
        probing->is_done = probing->step <= WIRE_PROBES_WRITE ? take_probe_step(&step)
                                                              : take_signature_step(&step);
    if (is_awaited(&step))
        process_image_poke(image, address, probing, sizeof *probing);
}
