#include "record/linux/patching/probing.h"

#include "os/host.h"
#include "record/linux/patching/areas.h"
#include "record/stacks/modules.h"
#include "wire/layout.h"
#include "wire/probes.h"

enum { CODE_ALIGNMENT = 16 };

struct probe_area {
    struct bytes content;
    ARRAY(size_t) starts; // of each probe's code
};

static uint32_t put_text(struct bytes *content, const char *text) {
    size_t start = content->count;
    bytes_put_string(content, text ? text : "");
    return (uint32_t)start;
}

// Its size does not depend on the addresses.
static struct probe_area assemble(const struct probe_plan *plan, const struct image_module *module,
                                  const struct wire_probing *probing) {
    struct probe_area area = {0};
    size_t entrance = plan->count * sizeof(struct wire_probe);
    ARRAY_EXTEND(&area.content, entrance);
    bytes_put(&area.content, &probing->entrance, sizeof probing->entrance);
    for (size_t i = 0; i < plan->count; i++) {
        const struct planned_probe *planned = &plan->items[i];
        struct wire_probe probe = {.name = put_text(&area.content, planned->symbol)};
        probe.signature = put_text(&area.content, planned->signature);
        probe.frame_name = planned->frame_name ? put_text(&area.content, planned->frame_name) : 0;
        size_t start = (area.content.count + CODE_ALIGNMENT - 1) / CODE_ALIGNMENT * CODE_ALIGNMENT;
        ARRAY_EXTEND(&area.content, start);
        ARRAY_PUSH(&area.starts, start);
        struct probe_places places = {probing->place, module->bias + planned->address,
                                      probing->first_hook + i * probing->hook_bytes,
                                      probing->place + entrance};
        probe.function = (uint32_t)probe_assemble(&area.content, &places, &planned->displaced);
        memcpy(area.content.items + i * sizeof probe, &probe, sizeof probe);
    }
    return area;
}

// It is not if the module has its probes already, or a debugger has a breakpoint there.
static bool is_as_in_file(const struct process_image *image, const struct image_module *module,
                          const struct planned_probe *probe) {
    uint8_t code[sizeof probe->displaced.bytes];
    return process_image_peek(image, module->bias + probe->address, code,
                              probe->displaced.length) &&
           memcmp(code, probe->displaced.bytes, probe->displaced.length) == 0;
}

static bool write_jumps(const struct process_image *image, const struct image_module *module,
                        const struct probe_plan *plan, const struct probe_area *area,
                        uint64_t place) {
    bool are_written = true;
    for (size_t i = 0; i < area->starts.count; i++) {
        uint64_t entry = module->bias + plan->items[i].address;
        uint8_t jump[WIRE_JUMP_BYTES];
        jump_assemble(jump, entry, place + area->starts.items[i]);
        are_written &= is_as_in_file(image, module, &plan->items[i]) &&
                       process_image_poke(image, entry, jump, sizeof jump);
    }
    return are_written;
}

static bool take_step(const struct process_image *image, const struct image_module *module,
                      const struct probe_plan *plan, struct wire_probing *probing) {
    if (probing->step == WIRE_PROBES_PLAN &&
        (!plan->count || !is_as_in_file(image, module, plan->items)))
        return true;
    struct probe_area area = assemble(plan, module, probing);
    uint64_t page = host_page_bytes(), bytes = (area.content.count + page - 1) / page * page;
    bool is_done = probing->count == plan->count && probing->bytes == bytes;
    if (probing->step == WIRE_PROBES_PLAN) {
        probing->count = plan->count;
        probing->bytes = bytes;
        is_done = (probing->place = area_find_free_place(image->pid, module, bytes)) != 0;
    } else if (is_done && probing->step == WIRE_PROBES_WRITE) {
        is_done = process_image_poke(image, probing->place, area.content.items, area.content.count);
    } else if (is_done) {
        is_done = write_jumps(image, module, plan, &area, probing->place);
    }
    ARRAY_FREE(&area.content);
    ARRAY_FREE(&area.starts);
    return is_done;
}

// A module without a file that can be read, such as the vDSO, has no probes.
void probing_answer(struct probe_planner *planner, const struct process_image *image,
                    struct modules *modules, uint64_t address, const uint32_t *answer) {
    struct wire_probing probing;
    if (!process_image_peek(image, address, &probing, sizeof probing))
        return;
    probing.is_done = probing.step == WIRE_PROBES_PLAN;
    ARRAY_EACH (module, &image->modules) {
        if (!image_module_holds(module, probing.module))
            continue;
        struct probe_plan *plan = probe_plan_of(planner, module);
        if (__atomic_load_n(answer, __ATOMIC_SEQ_CST) != WIRE_PAUSE_IS_HEARD)
            return;
        probing.is_done = take_step(image, module, plan, &probing);
        plan->is_carried_out |= probing.is_done && probing.step == WIRE_PROBES_JUMP;
        if (probing.is_done && probing.step == WIRE_PROBES_WRITE)
            modules_add_own_code(modules, probing.place, probing.bytes);
    }
    process_image_poke(image, address, &probing, sizeof probing);
}
