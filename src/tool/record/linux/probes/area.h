// The memory that holds one module's probes in a process, and the jumps that lead there.
#pragma once

#include "record/linux/patching/safe_points.h"
#include "record/linux/probes/plan.h"

// Starts with the first five set, and the rest zero.
struct probe_area {
    const struct image_module *module;
    struct probe_plan *plan;
    uint64_t place, first_hook;
    struct wire_entrances entrances;
    struct bytes content; // which starts with a struct wire_probe_area
    ARRAY(struct hook) hooks;
};

// May be repeated. The sizes, and the area's identity, do not depend on where it is to lie.
void probe_area_assemble(struct probe_area *area);
uint64_t probe_area_mapped_bytes(const struct probe_area *area);
// Its content and its hooks.
bool probe_area_write(const struct probe_area *area, const struct process_image *image);
void probe_area_free(struct probe_area *area);

// False if it has its jump already, or a debugger has a breakpoint there.
bool probe_is_as_in_file(const struct process_image *image, const struct image_module *module,
                         const struct planned_probe *probe);

struct jump_counts {
    size_t delayed, refused;
};

// Writes the jumps that are missing, but not where a thread will go on within the displaced code.
struct jump_counts probe_area_write_jumps(const struct probe_area *area,
                                          const struct process_image *image,
                                          const struct resumptions *busy);
// Of all the areas that are linked from that one. The threads must be stopped.
void probe_areas_remove_jumps(const struct process_image *image, uint64_t first);
// The linked area of that identity and its first hook, or 0.
uint64_t probe_areas_find(const struct process_image *image, uint64_t first, uint64_t identity,
                          uint64_t *first_hook);

static inline struct wire_probe_area *probe_area_header(const struct probe_area *area) {
    return (struct wire_probe_area *)area->content.items;
}
