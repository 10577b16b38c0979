#include "hooks/linux/scripts/interpreters.h"

#include "hooks/linux/module_write.h"
#include "hooks/linux/scripts/interpreter.h"
#include "hooks/linux/timer.h"
#include "hooks/services.h"
#include "runtime/live_modules.h"

#include <errno.h>

enum { MOST_INTERPRETERS = 8 };

// Entries are filled under the loader's lock. One is in use while it has its `read`.
static struct interpreter interpreters[MOST_INTERPRETERS];
static uint32_t count, holds;
static uint32_t first_modules; // how many there were at the start; 0 until they were looked at

#define EACH_INTERPRETER(interpreter)                                                              \
    for (struct interpreter * (interpreter) = interpreters;                                        \
         (interpreter) < interpreters + __atomic_load_n(&count, __ATOMIC_ACQUIRE);                 \
         (interpreter)++)                                                                          \
        if (__atomic_load_n(&(interpreter)->read, __ATOMIC_ACQUIRE))

static bool is_on_stack(const struct interpreter *interpreter, const struct script_walk *walk) {
    for (const struct live_frame *at = walk->native; at < walk->native + walk->depth; at++)
        if (entry_at(interpreter, at->ip - 1) >= 0)
            return true;
    if (entry_at(interpreter, walk->origin->ip) >= 0)
        return true;
    for (uint32_t at = 0; interpreter->generates_code && at <= walk->depth; at++)
        if (reader_is_generated(native_frame(walk, at)))
            return true;
    return false;
}

// Where interpreters call each other, their frames go by their places on the native stack.
static void merge_frames(struct script_walk *walk, uint32_t merged) {
    for (uint32_t i = merged; merged && i < walk->count; i++) {
        struct script_frame frame = walk->frames[i];
        uint32_t at = i;
        for (; at && walk->frames[at - 1].anchor > frame.anchor; at--)
            walk->frames[at] = walk->frames[at - 1];
        walk->frames[at] = frame;
    }
}

static bool read_frames(struct script_walk *walk) {
    if (__atomic_load_n(&holds, __ATOMIC_ACQUIRE))
        return true;
    bool is_inside = false;
    struct reader reader = {walk, false};
    EACH_INTERPRETER(interpreter) {
        if (!is_on_stack(interpreter, walk))
            continue;
        is_inside = true;
        uint32_t before = walk->count;
        if (walk->is_interrupted)
            reader_take_care(&reader);
        interpreter->read(interpreter, &reader);
        merge_frames(walk, before);
    }
    return is_inside;
}

static void announce(const struct interpreter *interpreter) {
    for (size_t i = 0; i < MOST_ENTRIES_OF_INTERPRETER && interpreter->entries[i].size; i++)
        weft_hook_record(&(struct event){
            .kind = WIRE_INTERPRETER,
            .values = {interpreter->entries[i].start, interpreter->entries[i].size}});
    if (interpreter->generates_code)
        weft_hook_record(&(struct event){.kind = WIRE_INTERPRETER});
    wire_ring_doorbell(launch_recording.memory); // samples lack script frames until it knows
}

static void add(struct interpreter *found) {
    uint32_t index = 0;
    while (index < count && interpreters[index].read)
        index++;
    if (index == MOST_INTERPRETERS) {
        hook_note("some scripts have no frames, as a process holds more than 8 interpreters");
        return;
    }
    uint64_t start = UINT64_MAX, end = 0;
    for (const struct code_range *entry = found->entries;
         entry < found->entries + MOST_ENTRIES_OF_INTERPRETER && entry->size; entry++) {
        start = entry->start < start ? entry->start : start;
        end = entry->start + entry->size > end ? entry->start + entry->size : end;
    }
    found->span = (struct code_range){start, end - start};
    void (*read)(struct interpreter *, struct reader *) = found->read;
    found->read = NULL;
    interpreters[index] = *found;
    __atomic_store_n(&interpreters[index].read, read, __ATOMIC_RELEASE);
    __atomic_store_n(&count, index == count ? count + 1 : count, __ATOMIC_RELEASE);
    __atomic_store_n(&live_scripts_reader, read_frames, __ATOMIC_RELEASE);
    announce(found);
}

static void look_into(void *module) {
    static bool (*const recognisers[])(const struct module_symbols *, struct interpreter *) = {
        python_recognise, lua_recognise, luajit_recognise};
    struct module_symbols symbols;
    if (is_preloaded_library(module) || !module_symbols_find(module, &symbols))
        return;
    for (size_t i = 0; i < sizeof recognisers / sizeof *recognisers; i++) {
        struct interpreter found = {0};
        if (recognisers[i](&symbols, &found))
            add(&found);
    }
}

static void look_aside_into(const struct link_map *module) {
    int saved_errno = errno;
    os_run_aside(look_into, (void *)module);
    if (count)
        timer_serve_scripts();
    errno = saved_errno;
}

// Valgrind would report the reading, and is too slow for a profile anyway.
static bool is_wanted(void) {
    return core_recording() == &launch_recording &&
           !(launch_recording.settings.flags & WIRE_NO_SCRIPTS) && !os_has_memory_checker();
}

static void look_into_first_modules(void *unused) {
    (void)unused;
    for (struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        look_into(module);
        first_modules++;
    }
}

__attribute__((constructor)) static void look_at_start(void) {
    int saved_errno = errno;
    if (is_wanted())
        os_run_aside(look_into_first_modules, NULL);
    if (count)
        timer_serve_scripts();
    errno = saved_errno;
}

static const struct link_map *later_module_at(uint64_t address) {
    struct os_module found;
    if (!first_modules || !is_wanted() || !os_find_module(address, &found))
        return NULL;
    uint32_t index = 0;
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next)
        if (index++ >= first_modules && module->l_addr == found.bias)
            return module;
    return NULL;
}

// The start-up code of every library calls this if it exists, for the sake of gprof. That is after
// the library was relocated and before its constructors run, which no wrapper of dlopen could
// offer. The hooks of --calls come next.
HOOK void __gmon_start__(void);
DECLARE_NEXT(__gmon_start__)

void __gmon_start__(void) {
    static bool has_no_next;
    if (!has_no_next && !(has_no_next = !next___gmon_start__()))
        next___gmon_start__()();
    const struct link_map *module = later_module_at((uintptr_t)__builtin_return_address(0));
    if (module)
        look_aside_into(module);
}

void interpreters_hold(void) {
    __atomic_fetch_add(&holds, 1, __ATOMIC_SEQ_CST);
}

void interpreters_release(void) {
    struct os_module module;
    EACH_INTERPRETER(interpreter) {
        if (!os_find_module(interpreter->entries[0].start, &module))
            __atomic_store_n(&interpreter->read, NULL, __ATOMIC_RELAXED);
    }
    __atomic_fetch_sub(&holds, 1, __ATOMIC_RELEASE);
}

bool interpreters_own_routine(uint64_t routine) {
    EACH_INTERPRETER(interpreter) {
        if (range_holds(interpreter->entries[0], routine))
            return true;
    }
    return false;
}

bool weft_hook_has_interpreter(void) {
    return __atomic_load_n(&count, __ATOMIC_RELAXED);
}

bool weft_hook_is_in_python_runtime(const void *address) {
    EACH_INTERPRETER(interpreter) {
        if (interpreter->read == python_read &&
            range_holds(interpreter->python.runtime, (uintptr_t)address))
            return true;
    }
    return false;
}
