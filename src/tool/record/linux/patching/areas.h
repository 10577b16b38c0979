// The patches of one process: the memory that holds them, and the jumps that lead there.
#pragma once

#include "record/linux/patching/remote_call.h"

// Which functions get a hook.
struct patch_choice {
    bool heap, locks;
    bool omits_standard; // those that preloaded hooks stand in front of
};

struct module_area {
    const struct image_module *module;
    uint64_t address; // 0 until it is mapped
    ARRAY(const struct planned_function *) functions;
};

size_t area_size(const struct module_area *area);
// Within reach of the module and at the edge of a gap, but not where the break or the stack would
// grow. 0 if there is none.
uint64_t area_find_free_place(uint32_t pid, const struct image_module *module, uint64_t size);
// Has the process map such a place for code. 0 if it could not.
uint64_t area_map_near(const struct remote_caller *caller, const struct image_module *module,
                       uint64_t size, struct error *error);

// Starts with the first three set, and the rest zero.
struct areas {
    const struct process_image *image;
    uint64_t patching; // the address of the process's struct wire_patching, once it is known
    struct patch_choice choice;
    ARRAY(struct module_area) all;
};

// Lists the modules that need one.
void areas_plan(struct areas *areas);
// Adopts those that an earlier round has left. False if any is still missing.
bool areas_find(struct areas *areas);
bool areas_map(struct areas *areas, const struct remote_caller *caller, struct error *error);

enum jump_outcome { JUMPS_WRITTEN, JUMPS_NOT_NOW, JUMPS_FAILED };
// Begins that round. All threads must be stopped.
enum jump_outcome areas_write_jumps(const struct areas *areas,
                                    const struct stopped_threads *threads, uint32_t round,
                                    struct error *error);
void areas_free(struct areas *areas);
