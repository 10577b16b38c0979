#include "record/linux/probes/area.h"

#include "arch/trampolines.h"
#include "os/host.h"
#include "registers.h"

#include <xxhash.h>

enum { CODE_ALIGNMENT = 16, MOST_AREAS = 64 << 10 };

static uint64_t align(struct probe_area *area, size_t alignment) {
    size_t start = (area->content.count + alignment - 1) / alignment * alignment;
    ARRAY_EXTEND(&area->content, start);
    return area->place + start;
}

// These return where the process has it.
static uint64_t put(struct probe_area *area, const void *bytes, size_t size) {
    uint64_t address = align(area, sizeof address);
    bytes_put(&area->content, bytes, size);
    return address;
}

static char *put_text(struct probe_area *area, const char *text) {
    uint64_t address = area->place + area->content.count;
    bytes_put_string(&area->content, text);
    return (char *)address;
}

static uint64_t put_hook(struct probe_area *area, const char *name, const char *signature,
                         struct value_places places) {
    struct value_plan plans[MOST_PLANS];
    struct hook hook = {.signature = signature ? signature : "", .is_recorded = true};
    size_t count = hook_plan_values(&hook, places, plans);
    hook.values = (void *)put(area, plans, count * sizeof *plans);
    hook.signature = put_text(area, hook.signature);
    hook.name = put_text(area, name);
    ARRAY_PUSH(&area->hooks, hook);
    return area->first_hook + (area->hooks.count - 1) * sizeof hook;
}

static struct mark_place put_mark(struct probe_area *area, const struct planned_probe *probe) {
    struct wire_mark mark = {.step = probe->mark->step};
    memcpy(mark.operands, probe->mark->operands, sizeof mark.operands);
    for (struct wire_operand *operand = mark.operands; operand < mark.operands + WIRE_MOST_OPERANDS;
         operand++) {
        if (operand->base == ARCH_REGISTER_IP) {
            operand->base = WIRE_NO_REGISTER;
            operand->offset = (int64_t)((uint64_t)operand->offset + area->module->bias);
        }
    }
    mark.frame_name = probe->frame_name ? put_text(area, probe->frame_name) : NULL;
    mark.span =
        probe->mark->span ? (void *)put_hook(area, probe->mark->span, "", PLACES_OF_MARK) : NULL;
    struct mark_place place = {.address = area->module->bias + probe->address,
                               .hook =
                                   put_hook(area, probe->symbol, probe->signature, PLACES_OF_MARK)};
    ARRAY_LAST(&area->hooks)->key = put(area, &mark, sizeof mark);
    place.words = put(area, (uint64_t[]){place.address + 1, place.hook}, 2 * sizeof(uint64_t));
    return place;
}

// The probes that share a jump are `first` and those that have no instructions of their own.
static size_t end_of_group(const struct planned_probes *probes, size_t first) {
    while (++first < probes->count && !probes->items[first].displaced.length)
        continue;
    return first;
}

static void put_group(struct probe_area *area, struct probe_places places, size_t first,
                      size_t end) {
    const struct planned_probe *probes = area->plan->patched.items, *leader = &probes[first];
    ARRAY(struct mark_place) marks = {0};
    for (size_t i = first + !leader->mark; i < end; i++)
        ARRAY_PUSH(&marks, put_mark(area, &probes[i]));
    places.marks = marks.items;
    places.mark_count = marks.count;
    places.start = area->module->bias + leader->start;
    if (!leader->mark)
        places.hook = put_hook(area, leader->symbol, leader->signature, PLACES_OF_CALL);
    struct hook *hook = ARRAY_LAST(&area->hooks);
    if (!leader->mark && leader->frame_name) {
        hook->role = ROLE_FRAME;
        hook->key = (uintptr_t)put_text(area, leader->frame_name);
    }
    struct wire_jump jump =
        jump_assemble(places.start, &leader->displaced, align(area, CODE_ALIGNMENT));
    hook->target = probe_assemble(&area->content, &places, &leader->displaced);
    for (size_t i = first; i < end; i++) {
        uint64_t semaphore = probes[i].mark ? probes[i].mark->semaphore : 0;
        probe_area_header(area)->probes[i] =
            (struct wire_probe){jump, semaphore ? area->module->bias + semaphore : 0};
    }
    ARRAY_FREE(&marks);
}

static uint64_t identity_of(const struct probe_area *area) {
    uint64_t hash = area->module->bias;
    ARRAY_EACH (probe, &area->plan->patched) {
        const char *texts[] = {probe->symbol, probe->signature, probe->frame_name,
                               probe->mark ? probe->mark->span : NULL};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            hash = XXH3_64bits_withSeed(texts[i], texts[i] ? strlen(texts[i]) : 0, hash);
        hash = XXH3_64bits_withSeed(probe->displaced.bytes, probe->displaced.length,
                                    hash + probe->address + (probe->mark ? probe->mark->step : 0));
    }
    return XXH3_64bits_withSeed(&area->module->file->inode, sizeof(uint64_t), hash);
}

void probe_area_assemble(struct probe_area *area) {
    const struct planned_probes *probes = &area->plan->patched;
    area->content.count = area->hooks.count = 0;
    ARRAY_EXTEND(&area->content,
                 sizeof(struct wire_probe_area) + probes->count * sizeof(struct wire_probe));
    *probe_area_header(area) =
        (struct wire_probe_area){0, identity_of(area), area->first_hook, probes->count};
    struct probe_places places = {.area = area->place,
                                  .entrances = put(area, &area->entrances, sizeof area->entrances),
                                  .stored = area->entrances};
    for (size_t first = 0; first < probes->count; first = end_of_group(probes, first))
        put_group(area, places, first, end_of_group(probes, first));
}

uint64_t probe_area_mapped_bytes(const struct probe_area *area) {
    return (area->content.count + host_page_bytes() - 1) / host_page_bytes() * host_page_bytes();
}

bool probe_area_write(const struct probe_area *area, const struct process_image *image) {
    return process_image_poke(image, area->place, area->content.items, area->content.count) &&
           process_image_poke(image, area->first_hook, area->hooks.items,
                              area->hooks.count * sizeof(struct hook));
}

void probe_area_free(struct probe_area *area) {
    ARRAY_FREE(&area->content);
    ARRAY_FREE(&area->hooks);
}

bool probe_is_as_in_file(const struct process_image *image, const struct image_module *module,
                         const struct planned_probe *probe) {
    return process_image_has(image, module->bias + probe->start, probe->displaced.bytes,
                             probe->displaced.length);
}

static bool has_jump(const struct process_image *image, const struct wire_probe *probe) {
    return process_image_has(image, probe->jump.place, probe->jump.code, WIRE_JUMP_BYTES);
}

static void add_to_semaphore(const struct process_image *image, uint64_t address, int change) {
    uint16_t value;
    if (address && process_image_peek(image, address, &value, sizeof value) && value + change >= 0)
        process_image_poke(image, address, &(uint16_t){(uint16_t)(value + change)}, sizeof value);
}

struct jump_counts probe_area_write_jumps(const struct probe_area *area,
                                          const struct process_image *image,
                                          const struct resumptions *busy) {
    const struct planned_probes *probes = &area->plan->patched;
    const struct wire_probe *written = probe_area_header(area)->probes;
    struct jump_counts counts = {0};
    for (size_t first = 0; first < probes->count; first = end_of_group(probes, first)) {
        const struct planned_probe *leader = &probes->items[first];
        uint64_t start = area->module->bias + leader->start;
        if (!probe_is_as_in_file(image, area->module, leader))
            counts.refused += !has_jump(image, &written[first]);
        else if (resumptions_lie_within(busy, start + 1, start + leader->displaced.length))
            counts.delayed++;
        else if (!process_image_poke(image, written[first].jump.place, written[first].jump.code,
                                     WIRE_JUMP_BYTES))
            counts.refused++;
        else
            for (size_t i = first; i < end_of_group(probes, first); i++)
                add_to_semaphore(image, written[i].semaphore, 1);
    }
    area->plan->is_carried_out |= counts.refused + counts.delayed < probes->count;
    return counts;
}

static void remove_jumps(const struct process_image *image, uint64_t address, uint64_t count) {
    ARRAY(struct wire_probe) probes = {0};
    ARRAY_EXTEND(&probes, count <= ARCH_STUBS ? count : 0);
    if (process_image_peek(image, address + sizeof(struct wire_probe_area), probes.items,
                           probes.count * sizeof *probes.items)) {
        ARRAY_EACH (probe, &probes)
            if (probe->semaphore && has_jump(image, probe))
                add_to_semaphore(image, probe->semaphore, -1);
        ARRAY_EACH (probe, &probes)
            if (has_jump(image, probe))
                process_image_poke(image, probe->jump.place, probe->jump.displaced,
                                   WIRE_JUMP_BYTES);
    }
    ARRAY_FREE(&probes);
}

void probe_areas_remove_jumps(const struct process_image *image, uint64_t first) {
    struct wire_probe_area header;
    for (size_t i = 0;
         i < MOST_AREAS && first && process_image_peek(image, first, &header, sizeof header);
         i++, first = header.next)
        remove_jumps(image, first, header.count);
}

uint64_t probe_areas_find(const struct process_image *image, uint64_t first, uint64_t identity,
                          uint64_t *first_hook) {
    struct wire_probe_area header;
    for (size_t i = 0;
         i < MOST_AREAS && first && process_image_peek(image, first, &header, sizeof header);
         i++, first = header.next) {
        *first_hook = header.first_hook;
        if (header.identity == identity)
            return first;
    }
    return 0;
}
