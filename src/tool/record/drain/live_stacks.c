#include "record/drain/live_stacks.h"

#include "base/memory.h"

enum { CACHE_BITS = 15 };

struct cached_step {
    uint64_t frame;
    uint32_t caller, id_plus_1;
};

// Each of the recorder's threads has its own, so that the common case takes no lock. It is on
// the heap, because thread-local storage comes out of every stack, also the web server's small
// ones.
static __thread struct cached_step *cache;
static pthread_key_t cache_key;

static void create_cache_key(void) {
    pthread_key_create(&cache_key, free);
}

static void create_cache(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_cache_key);
    cache = memory_zeroed(1 << CACHE_BITS, sizeof *cache);
    pthread_setspecific(cache_key, cache);
}

void live_stacks_init(struct live_stacks *live, struct stacks *stacks, struct site_table *sites) {
    *live =
        (struct live_stacks){.stacks = stacks, .sites = sites, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void live_stacks_free(struct live_stacks *live) {
    MAP_EACH (entry, &live->modules)
        module_release((struct module *)(uintptr_t)entry->value);
    map_free(&live->modules);
    // The other threads' caches have ended with them. The ids mean nothing in a later recording.
    if (cache)
        pthread_setspecific(cache_key, NULL);
    free(cache);
    cache = NULL;
    map_free(&live->sites_by_variable);
}

static struct module *open_module(struct live_stacks *live, const struct trace_site *description,
                                  uint32_t wire_id, uint32_t pid) {
    if (description->color == WIRE_PYTHON || description->color == WIRE_LUA) {
        struct module *script = modules_script(
            stacks_modules(live->stacks), description->color == WIRE_LUA ? TRACE_LUA : TRACE_PYTHON,
            description->file);
        script_file_add(script->script, wire_id, description);
        module_retain(script);
        return script;
    }
    struct code_mapping mapping =
        code_mapping_described(pid, description->name, description->file, description->function);
    struct module *module = modules_acquire(stacks_modules(live->stacks), &mapping);
    free((char *)mapping.path);
    return module;
}

static struct module *module_of(struct live_stacks *live, uint32_t wire_id, uint32_t pid) {
    pthread_mutex_lock(&live->lock);
    struct module *module = map_get_pointer(&live->modules, wire_id);
    union site_copy copy;
    struct trace_site description;
    if (!module && site_table_read(live->sites, wire_id, &copy, &description)) {
        module = open_module(live, &description, wire_id, pid);
        map_put(&live->modules, wire_id, (uintptr_t)module);
    }
    pthread_mutex_unlock(&live->lock);
    return module ? module : modules_fileless(stacks_modules(live->stacks), MODULE_UNMAPPED);
}

struct code_place live_stacks_place(struct live_stacks *live, uint64_t frame, uint32_t pid) {
    struct modules *modules = stacks_modules(live->stacks);
    if (frame == WIRE_FRAMES_LEFT_OUT)
        return (struct code_place){modules_fileless(modules, MODULE_LEFT_OUT), 0};
    if (!(frame & WIRE_FRAME_HAS_MODULE)) {
        struct module *module = modules_generated(modules, pid);
        return (struct code_place){
            module, generated_code_offset(module->generated, frame, (int64_t)os_clock_ns())};
    }
    uint32_t wire_id = (frame >> WIRE_OFFSET_BITS) % WIRE_SITE_WORDS;
    struct module *module = module_of(live, wire_id, pid);
    uint64_t offset = frame % (UINT64_C(1) << WIRE_OFFSET_BITS);
    return (struct code_place){module,
                               module->script ? script_offset(wire_id, (uint32_t)offset) : offset};
}

uint32_t live_stacks_variable_site(struct live_stacks *live, uint64_t frame, uint32_t pid) {
    struct code_place place = live_stacks_place(live, frame, pid);
    pthread_mutex_lock(&live->lock);
    uint32_t site = (uint32_t)map_get(&live->sites_by_variable, frame);
    if (!site) {
        site = site_table_add(live->sites, &(struct trace_site){.name = ""});
        map_put(&live->sites_by_variable, frame, site);
        naming_request_variable(stacks_naming(live->stacks), site, place);
    }
    pthread_mutex_unlock(&live->lock);
    return site;
}

static uint32_t intern(struct live_stacks *live, uint32_t caller, uint64_t frame, uint32_t pid) {
    return stacks_intern(live->stacks, caller,
                         &(struct stack_frame){.place = live_stacks_place(live, frame, pid)}, 1);
}

static inline uint32_t step(struct live_stacks *live, uint32_t caller, uint64_t frame,
                            uint32_t pid) {
    if (!(frame & WIRE_FRAME_HAS_MODULE)) // it means other code in each process
        return intern(live, caller, frame, pid);
    if (!cache)
        create_cache();
    uint64_t hash = (frame + ((uint64_t)caller << 24)) * UINT64_C(0x9e3779b97f4a7c15);
    struct cached_step *cached = &cache[hash >> (64 - CACHE_BITS)];
    if (cached->frame != frame || cached->caller != caller || !cached->id_plus_1)
        *cached = (struct cached_step){frame, caller, intern(live, caller, frame, pid) + 1};
    return cached->id_plus_1 - 1;
}

uint32_t live_stacks_add_frame(struct live_stacks *live, uint32_t caller, uint64_t frame,
                               uint32_t pid) {
    return step(live, caller, frame, pid);
}

bool live_stacks_take(struct live_stacks *live, struct thread_stacks *thread, uint32_t pid,
                      const uint64_t *values, uint32_t count, uint32_t *id) {
    union wire_stack_label label = {.word = values[0]};
    if (!label.is_spelled_out) {
        *id = label.entry < thread->entries.count ? thread->entries.items[label.entry] : 0;
        return label.entry < thread->entries.count;
    }
    __typeof__(*thread->lines) *line = &thread->lines[label.line];
    if (label.kept > line->count || label.kept > WIRE_MAX_FRAMES + WIRE_MAX_SCRIPT_FRAMES + 2)
        return false;
    line->count = label.kept;
    *id = line->count ? *ARRAY_LAST(line) : 0;
    for (uint32_t i = 1; i < count; i++)
        ARRAY_PUSH(line, *id = step(live, *id, values[i], pid));
    ARRAY_EXTEND(&thread->entries, label.entry + 1U);
    thread->entries.items[label.entry] = *id;
    return true;
}

void thread_stacks_free(struct thread_stacks *thread) {
    for (size_t i = 0; i < WIRE_STACK_LINES; i++)
        ARRAY_FREE(&thread->lines[i]);
    ARRAY_FREE(&thread->entries);
}
