#include "record/stacks/stacks.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"
#include "record/stacks/debug_downloads.h"
#include "record/stacks/generated_notes.h"
#include "record/stacks/hot_code.h"

#include <pthread.h>
#include <string.h>

// One map of millions would hold the lock, as it grows, for longer than a ring of samples lasts.
enum { STACK_MAPS = 256 };
// Code is stored while the recording runs too, since files are closed and saves are made meanwhile.
enum { FIRST_STORE_SAMPLES = 2048, MOST_SAMPLES_BETWEEN_STORES = 16384 };

struct stacks {
    struct trace_writer *writer;
    struct modules *modules;
    struct naming *naming;
    struct debug_downloads *downloads; // or NULL

    pthread_mutex_t lock; // held until an id's row is written, so nobody uses the id before
    uint32_t module_count, location_count;
    struct map ids_by_caller_and_location[STACK_MAPS];
    ARRAY(bool) reaches_entry;       // by id - 1
    ARRAY(uint64_t) steps;           // likewise: its caller above its location
    ARRAY(struct code_place) places; // by location - 1
    ARRAY(struct sampled_place) sampled;
    struct map sampled_by_location; // from 1
    uint64_t samples, stored_at_samples;
    struct hot_code code; // for the thread of `naming`
};

static void store_code(void *context) {
    struct stacks *stacks = context;
    pthread_mutex_lock(&stacks->lock);
    size_t count = stacks->sampled.count;
    struct sampled_place *places = memory_resize(NULL, count, sizeof *places);
    memcpy(places, stacks->sampled.items, count * sizeof *places);
    pthread_mutex_unlock(&stacks->lock);
    hot_code_store(&stacks->code, places, count);
    free(places);
}

void stacks_count_sample(struct stacks *stacks, uint32_t id) {
    pthread_mutex_lock(&stacks->lock);
    for (; id; id = stacks->steps.items[id - 1] >> 32) {
        uint32_t location = (uint32_t)stacks->steps.items[id - 1];
        struct code_place place = stacks->places.items[location - 1];
        if (place.module->kind != MODULE_FILE && place.module->kind != MODULE_GENERATED)
            continue;
        if (!map_get(&stacks->sampled_by_location, location)) {
            ARRAY_PUSH(&stacks->sampled, (struct sampled_place){place, 0});
            map_put(&stacks->sampled_by_location, location, stacks->sampled.count);
        }
        stacks->sampled.items[map_get(&stacks->sampled_by_location, location) - 1].samples++;
        uint64_t earlier = stacks->stored_at_samples;
        if (++stacks->samples - earlier >=
            min_u64(max_u64(earlier, FIRST_STORE_SAMPLES), MOST_SAMPLES_BETWEEN_STORES)) {
            stacks->stored_at_samples = stacks->samples;
            naming_request_job(stacks->naming, store_code, stacks);
        }
        break;
    }
    pthread_mutex_unlock(&stacks->lock);
}

static void name_again(void *context, struct module *module) {
    struct stacks *stacks = context;
    pthread_mutex_lock(&stacks->lock);
    naming_forget(stacks->naming, module);
    MAP_EACH (entry, &module->locations_by_offset)
        naming_request(stacks->naming, entry->value, (struct code_place){module, entry->key});
    pthread_mutex_unlock(&stacks->lock);
}

static void finish_generated_code(struct stacks *stacks) {
    enum { NOTABLE_LOCATIONS = 8 };
    bool lacks_names = false;
    struct module *module;
    for (uint32_t number = 0; (module = modules_by_number(stacks->modules, number)); number++) {
        if (!module->generated || !module->trace_id)
            continue;
        struct generated_outcome outcome = generated_code_end(module->generated);
        if (outcome.has_late_names)
            name_again(stacks, module);
        if (outcome.refused && !outcome.has_names)
            trace_writer_note(stacks->writer, "%s was ignored, as it belongs to another user",
                              outcome.refused);
        else
            lacks_names |=
                !outcome.has_names && module->locations_by_offset.count >= NOTABLE_LOCATIONS;
    }
    if (lacks_names)
        generated_notes_write(stacks->modules, stacks->writer);
}

struct stacks *stacks_create(struct trace_writer *writer) {
    struct stacks *stacks = memory_zeroed(1, sizeof *stacks);
    stacks->writer = stacks->code.writer = writer;
    stacks->modules = modules_create();
    stacks->naming = naming_start(writer);
    modules_announce_to(stacks->modules, naming_prepare, stacks->naming);
    helper_lock_init(&stacks->lock);
    stacks->downloads = debug_downloads_start(name_again, stacks);
    return stacks;
}

void stacks_finish(struct stacks *stacks) {
    finish_generated_code(stacks);
    if (stacks->downloads)
        debug_downloads_finish(stacks->downloads, stacks->writer);
    if (stacks->samples)
        naming_request_job(stacks->naming, store_code, stacks);
    naming_finish(stacks->naming);
    hot_code_free(&stacks->code);
    ARRAY_FREE(&stacks->sampled);
    map_free(&stacks->sampled_by_location);
    modules_destroy(stacks->modules);
    for (size_t i = 0; i < STACK_MAPS; i++)
        map_free(&stacks->ids_by_caller_and_location[i]);
    ARRAY_FREE(&stacks->reaches_entry);
    ARRAY_FREE(&stacks->steps);
    ARRAY_FREE(&stacks->places);
    pthread_mutex_destroy(&stacks->lock);
    free(stacks);
}

struct modules *stacks_modules(struct stacks *stacks) {
    return stacks->modules;
}

struct naming *stacks_naming(struct stacks *stacks) {
    return stacks->naming;
}

static uint32_t module_id(struct stacks *stacks, struct module *module) {
    if (!module->trace_id) {
        module->trace_id = ++stacks->module_count;
        struct trace_module row = {module->trace_id, module->path,    module->build_id.text, "",
                                   module->pid,      module->language};
        trace_writer_add(stacks->writer, TRACE_MODULES, &row);
        if (stacks->downloads && module->kind == MODULE_FILE)
            debug_downloads_request(stacks->downloads, module);
    }
    return module->trace_id;
}

static uint32_t location_id(struct stacks *stacks, struct code_place place) {
    uint32_t id = map_get(&place.module->locations_by_offset, place.offset);
    if (id)
        return id;
    id = ++stacks->location_count;
    ARRAY_PUSH(&stacks->places, place);
    map_put(&place.module->locations_by_offset, place.offset, id);
    struct trace_location row = {id, module_id(stacks, place.module), place.offset};
    trace_writer_add(stacks->writer, TRACE_LOCATIONS, &row);
    naming_request(stacks->naming, id, place);
    return id;
}

uint32_t stacks_location(struct stacks *stacks, struct code_place place) {
    pthread_mutex_lock(&stacks->lock);
    uint32_t id = location_id(stacks, place);
    pthread_mutex_unlock(&stacks->lock);
    return id;
}

static uint32_t stack_id(struct stacks *stacks, uint32_t caller, struct code_place place) {
    uint32_t location = location_id(stacks, place);
    struct map *ids = &stacks->ids_by_caller_and_location[(caller + location) % STACK_MAPS];
    uint32_t id = map_get(ids, map_pair_key(caller, location));
    if (id)
        return id;
    id = stacks->reaches_entry.count + 1;
    bool reaches_entry = caller ? stacks->reaches_entry.items[caller - 1]
                                : module_code_is_entry(module_code(place.module), place.offset);
    ARRAY_PUSH(&stacks->reaches_entry, reaches_entry);
    ARRAY_PUSH(&stacks->steps, (uint64_t)caller << 32 | location);
    map_put(ids, map_pair_key(caller, location), id);
    trace_writer_add(stacks->writer, TRACE_STACKS, &(struct trace_stack){id, caller, location});
    return id;
}

static struct code_place label_place(struct stacks *stacks, enum module_kind kind) {
    return (struct code_place){modules_fileless(stacks->modules, kind), 0};
}

static bool is_hook(const struct module *module) {
    return module->kind == MODULE_WEFT && strstr(basename(module->path), "weft-");
}

static uint32_t intern(struct stacks *stacks, uint32_t caller, const struct stack_frame *frames,
                       size_t count, bool shows_hooks) {
    bool inside_weft = false, inside_hook = false;
    pthread_mutex_lock(&stacks->lock);
    while (count-- > 0) {
        struct code_place place = frames[count].place;
        inside_weft &= !frames[count].delivers_signal;
        if (inside_hook && !inside_weft && shows_hooks && place.module->kind == MODULE_KERNEL)
            caller = stack_id(stacks, caller, label_place(stacks, MODULE_OWN_COST));
        inside_hook = inside_weft ? inside_hook : is_hook(place.module);
        inside_weft |= module_code_is_wefts(module_code(place.module), place.offset);
        // Other code of weft's libraries stands between the program and a real function.
        if (!inside_weft && place.module->kind != MODULE_WEFT)
            caller = stack_id(stacks, caller, place);
    }
    if (inside_hook && shows_hooks)
        caller = stack_id(stacks, caller, label_place(stacks, MODULE_OWN_COST));
    pthread_mutex_unlock(&stacks->lock);
    return caller;
}

uint32_t stacks_intern(struct stacks *stacks, uint32_t caller, const struct stack_frame *frames,
                       size_t count) {
    return intern(stacks, caller, frames, count, false);
}

uint32_t stacks_intern_with_hooks(struct stacks *stacks, uint32_t caller,
                                  const struct stack_frame *frames, size_t count) {
    return intern(stacks, caller, frames, count, true);
}

uint32_t stacks_add_label(struct stacks *stacks, uint32_t caller, enum module_kind kind) {
    return stacks_intern(stacks, caller, &(struct stack_frame){.place = label_place(stacks, kind)},
                         1);
}

uint32_t stacks_step(struct stacks *stacks, uint32_t id, struct code_place *place) {
    pthread_mutex_lock(&stacks->lock);
    uint64_t step = stacks->steps.items[id - 1];
    *place = stacks->places.items[(uint32_t)step - 1];
    pthread_mutex_unlock(&stacks->lock);
    return (uint32_t)(step >> 32);
}

void stacks_list(struct stacks *stacks, uint32_t id, struct code_places *places) {
    places->count = 0;
    pthread_mutex_lock(&stacks->lock);
    for (; id; id = stacks->steps.items[id - 1] >> 32)
        ARRAY_PUSH(places, stacks->places.items[(uint32_t)stacks->steps.items[id - 1] - 1]);
    pthread_mutex_unlock(&stacks->lock);
}

uint32_t stacks_extend(struct stacks *stacks, uint32_t caller, const struct code_place *places,
                       size_t count) {
    INVARIANT(caller);
    pthread_mutex_lock(&stacks->lock);
    while (count--)
        caller = stack_id(stacks, caller, places[count]);
    pthread_mutex_unlock(&stacks->lock);
    return caller;
}

bool stacks_reaches_entry(struct stacks *stacks, uint32_t id) {
    pthread_mutex_lock(&stacks->lock);
    bool reaches_entry = id && stacks->reaches_entry.items[id - 1];
    pthread_mutex_unlock(&stacks->lock);
    return reaches_entry;
}
