#include "record/linux/patching/areas.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/patching/safe_points.h"
#include "record/linux/probes/area.h"
#include "record/linux/procfs.h"
#include "record/stacks/modules.h"

#include <sys/mman.h>

enum { LOWEST_ADDRESS = 64 << 10, MOST_AREAS = 256, MOST_PATCHES = 4096 };

#define FIELD_AT(areas, field) ((areas)->patching + offsetof(struct wire_patching, field))

// Each function that could ever be chosen has a patch, so that one area serves all later rounds.
static bool has_patch(const struct areas *areas, const struct image_module *module,
                      const struct planned_function *function) {
    if (wire_form_is_allocators(function->form))
        return !(areas->choice.omits_standard && function->is_standard && !module->is_program);
    // Only one function of each name can have the hook.
    return !areas->choice.omits_standard &&
           (module == areas->image->libc || !module->plan->helpers[HELPER_MMAP]);
}

static bool is_chosen(const struct areas *areas, const struct image_module *module,
                      const struct planned_function *function) {
    if (function->form == WIRE_FORM_dlclose)
        return true;
    return wire_form_is_locks(function->form) ? areas->choice.locks && !module->plan->lock_obstacle
                                              : areas->choice.heap && !module->plan->heap_obstacle;
}

void areas_plan(struct areas *areas) {
    ARRAY_EACH (module, &areas->image->modules) {
        struct module_area area = {.module = module};
        bool is_needed = false;
        ARRAY_EACH (function, &module->plan->functions) {
            if (has_patch(areas, module, function)) {
                ARRAY_PUSH(&area.functions, function);
                is_needed |= is_chosen(areas, module, function);
            }
        }
        if (is_needed)
            ARRAY_PUSH(&areas->all, area);
        else
            ARRAY_FREE(&area.functions);
    }
}

static uint64_t patch_address(uint64_t area, size_t index) {
    return area + sizeof(struct wire_patch_area) + index * sizeof(struct wire_patch);
}

size_t area_size(const struct module_area *area) {
    return patch_address(0, area->functions.count);
}

// What the area holds if it lies at that address. To be freed.
static struct wire_patch_area *assemble(const struct module_area *area, uint64_t address,
                                        const struct wire_patching *patching) {
    struct wire_patch_area *content = memory_zeroed(1, area_size(area));
    content->count = area->functions.count;
    for (size_t i = 0; i < content->count; i++) {
        const struct planned_function *function = area->functions.items[i];
        patch_assemble(&content->patches[i], patch_address(address, i),
                       area->module->bias + function->address, &function->displaced,
                       (uintptr_t)patching->hooks[function->form],
                       wire_form_is_allocators(function->form));
    }
    return content;
}

// NULL if there is no such area. To be freed.
static struct wire_patch_area *read_area(const struct process_image *image, uint64_t address) {
    struct wire_patch_area header;
    if (!address || !process_image_peek(image, address, &header, sizeof header) ||
        header.count > MOST_PATCHES)
        return NULL;
    size_t size = patch_address(0, header.count);
    struct wire_patch_area *content = memory_zeroed(1, size);
    process_image_peek(image, address, content, size);
    content->count = header.count;
    return content;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are names that the macro declares
#define EACH_LINKED_AREA(content, address, image, first)                                           \
    for (uint64_t address = (first), steps = 0;                                                    \
         steps++ < MOST_AREAS && (content = read_area(image, address));                            \
         address = content->next, free(content))
// NOLINTEND(bugprone-macro-parentheses)

static bool read_patching(const struct areas *areas, struct wire_patching *patching) {
    return areas->patching &&
           process_image_peek(areas->image, areas->patching, patching, sizeof *patching);
}

bool areas_find(struct areas *areas) {
    struct wire_patching patching;
    struct wire_patch_area *found;
    if (!read_patching(areas, &patching))
        return false;
    bool has_all = true;
    ARRAY_EACH (area, &areas->all) {
        EACH_LINKED_AREA(found, address, areas->image, patching.areas) {
            struct wire_patch_area *wanted = assemble(area, address, &patching);
            wanted->next = found->next;
            if (found->count == wanted->count && memcmp(found, wanted, area_size(area)) == 0)
                area->address = address;
            free(wanted);
        }
        has_all &= area->address != 0;
    }
    return has_all;
}

static uint64_t farthest_distance(const struct image_module *module, uint64_t address) {
    return address < module->start ? module->end - address : address - module->start;
}

uint64_t area_find_free_place(uint32_t pid, const struct image_module *module, uint64_t size) {
    uint64_t best = 0, gap_start = LOWEST_ADDRESS;
    struct procfs_maps maps = procfs_maps_open(pid);
    for (bool is_break = false; procfs_maps_next(&maps); gap_start = maps.mapping.end) {
        bool is_stack = strcmp(maps.mapping.path, "[stack]") == 0;
        bool is_below = maps.mapping.start <= module->start;
        uint64_t place = is_below ? maps.mapping.start - size : gap_start;
        if (maps.mapping.start >= gap_start + size &&
            (is_below ? !is_stack : !is_break && !module->is_program) &&
            farthest_distance(module, place) <
                (best ? farthest_distance(module, best) : processor_reach))
            best = place;
        is_break = strcmp(maps.mapping.path, "[heap]") == 0;
    }
    procfs_maps_close(&maps);
    return best;
}

uint64_t area_map_near(const struct remote_caller *caller, const struct image_module *module,
                       uint64_t size, struct error *error) {
    uint64_t place = area_find_free_place(caller->image->pid, module, size);
    struct remote_call call = {
        .function = HELPER_MMAP,
        .arguments = {place, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX}};
    if (place && !remote_call(caller, &call, error))
        return 0;
    if ((void *)call.result == MAP_FAILED)
        return error_set(error, "it could not map memory for the patches: %s",
                         strerror(call.error));
    if (!place || farthest_distance(module, call.result) > processor_reach)
        return error_set(error, "there is no free address near %s", module->module->path);
    return call.result;
}

// It is linked only once it is whole.
static bool map_area(struct areas *areas, struct module_area *area,
                     const struct remote_caller *caller, struct error *error) {
    uint64_t page = host_page_bytes(), size = (area_size(area) + page - 1) / page * page;
    if (!(area->address = area_map_near(caller, area->module, size, error)))
        return false;
    struct wire_patching patching;
    if (!read_patching(areas, &patching))
        return error_set(error, "it has ended");
    struct wire_patch_area *content = assemble(area, area->address, &patching);
    content->next = patching.areas;
    bool is_written =
        process_image_poke(areas->image, area->address, content, area_size(area)) &&
        process_image_poke(areas->image, FIELD_AT(areas, areas), &area->address, sizeof(uint64_t));
    free(content);
    return is_written || error_set(error, "it has ended");
}

bool areas_map(struct areas *areas, const struct remote_caller *caller, struct error *error) {
    areas_find(areas);
    ARRAY_EACH (area, &areas->all)
        if (!area->address && !map_area(areas, area, caller, error))
            return false;
    return true;
}

// A process that has been idle since the last round still has its jumps.
static void remove_old_jumps(const struct process_image *image, uint64_t first_area) {
    struct wire_patch_area *area;
    EACH_LINKED_AREA(area, address, image, first_area) {
        for (const struct wire_patch *patch = area->patches; patch < area->patches + area->count;
             patch++)
            if (process_image_has(image, patch->jump.place, patch->jump.code, WIRE_JUMP_BYTES))
                process_image_poke(image, patch->jump.place, patch->jump.displaced,
                                   WIRE_JUMP_BYTES);
    }
}

struct jump {
    uint64_t entry, patch;
    const struct planned_function *function;
    const struct image_module *module;
};

typedef ARRAY(struct jump) jump_list;

// Also fills in what the hooks need to know.
static jump_list list_jumps(const struct areas *areas, struct wire_patching *patching) {
    jump_list jumps = {0};
    patching->mallctl = 0;
    ARRAY_EACH (area, &areas->all) {
        if (areas->choice.heap && area->module->plan->mallctl && !area->module->plan->heap_obstacle)
            patching->mallctl = area->module->bias + area->module->plan->mallctl;
        for (size_t i = 0; i < area->functions.count; i++) {
            const struct planned_function *function = area->functions.items[i];
            uint64_t patch = patch_address(area->address, i);
            if (!wire_form_is_allocators(function->form))
                patching->functions[function->form] =
                    patch + offsetof(struct wire_patch, to_function);
            if (is_chosen(areas, area->module, function))
                ARRAY_PUSH(&jumps, (struct jump){area->module->bias + function->address, patch,
                                                 function, area->module});
        }
    }
    return jumps;
}

static void list_allocator_code(const struct process_image *image, struct wire_patching *patching) {
    ARRAY(struct os_range) ranges = {0};
    ARRAY_EACH (module, &image->modules) {
        if (!module->is_program && (module->plan->functions.count || module->plan->is_libc))
            ARRAY_PUSH(&ranges, (struct os_range){module->start, module->end});
        ARRAY_EACH (range, &module->plan->mapping_code)
            ARRAY_PUSH(&ranges,
                       (struct os_range){module->bias + range->start, module->bias + range->end});
    }
    for (size_t i = 0; i < min_u64(ranges.count, WIRE_ALLOCATOR_RANGES); i++) {
        patching->allocator_code[i].start = ranges.items[i].start;
        patching->allocator_code[i].size = ranges.items[i].end - ranges.items[i].start;
    }
    ARRAY_FREE(&ranges);
}

// A thread that is still in a hook of the last round might store one of that round's ids.
static enum jump_outcome check_jumps(const struct areas *areas, const jump_list *jumps,
                                     const struct stopped_threads *threads, bool had_probes,
                                     struct error *error) {
    const struct process_image *image = areas->image;
    struct resumptions busy = threads_resume_at(image, threads);
    enum jump_outcome outcome = JUMPS_WRITTEN;
    ARRAY_EACH (module, &image->modules)
        if (had_probes && image_module_holds(module, areas->patching) &&
            resumptions_lie_within(&busy, module->start, module->end))
            outcome = JUMPS_NOT_NOW;
    ARRAY_EACH (jump, jumps) {
        const struct displaced_code *expected = &jump->function->displaced;
        if (!process_image_has(image, jump->entry, expected->bytes, expected->length)) {
            error_set(error, "a debugger or another tool has changed the code of %s",
                      basename(jump->module->module->path));
            outcome = JUMPS_FAILED;
            break;
        }
        if (resumptions_lie_within(&busy, jump->entry + 1, jump->entry + expected->length))
            outcome = JUMPS_NOT_NOW;
    }
    ARRAY_FREE(&busy);
    return outcome;
}

static bool write_jumps(const struct areas *areas, const jump_list *jumps,
                        const struct wire_patching *patching) {
    size_t skipped = offsetof(struct wire_patching, state);
    bool is_written =
        process_image_poke(areas->image, FIELD_AT(areas, state), (const char *)patching + skipped,
                           sizeof *patching - skipped);
    ARRAY_EACH (jump, jumps) {
        struct wire_jump written =
            jump_assemble(jump->entry, &jump->function->displaced, jump->patch);
        is_written = is_written &&
                     process_image_poke(areas->image, written.place, written.code, WIRE_JUMP_BYTES);
    }
    return is_written;
}

enum jump_outcome areas_write_jumps(const struct areas *areas,
                                    const struct stopped_threads *threads, uint32_t round,
                                    struct error *error) {
    struct wire_patching patching;
    error_set(error, "it has ended");
    if (!read_patching(areas, &patching))
        return JUMPS_FAILED;
    uint32_t phase = (union wire_patch_state){.word = patching.state}.phase;
    if (phase == WIRE_PATCHES_STARTING || phase == WIRE_PATCHES_REMOVING)
        return JUMPS_NOT_NOW;
    remove_old_jumps(areas->image, patching.areas);
    probe_areas_remove_jumps(areas->image, patching.probe_areas);
    patching.state = (union wire_patch_state){{WIRE_PATCHES_WRITTEN, round}}.word;
    jump_list jumps = list_jumps(areas, &patching);
    list_allocator_code(areas->image, &patching);
    enum jump_outcome outcome = check_jumps(areas, &jumps, threads, patching.probe_areas, error);
    if (outcome == JUMPS_WRITTEN && !write_jumps(areas, &jumps, &patching))
        outcome = JUMPS_FAILED;
    ARRAY_FREE(&jumps);
    return outcome;
}

void areas_free(struct areas *areas) {
    ARRAY_EACH (area, &areas->all)
        ARRAY_FREE(&area->functions);
    ARRAY_FREE(&areas->all);
}
