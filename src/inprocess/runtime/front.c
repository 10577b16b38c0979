#include "runtime/front.h"

#include "runtime/functions.h"

// It starts as "maybe", so that an event ahead of the constructor is not missed.
int weft_active = 1;
intptr_t front_writer_offset;
const struct function_sites *front_functions = &function_sites;
static struct rendezvous *serving;
static bool has_missed_events;

static bool serves(void *candidate) {
    return __atomic_load_n(&((struct rendezvous *)candidate)->role, __ATOMIC_ACQUIRE) !=
           CORE_UNUSED;
}

// A recorder may attach at this very moment: either its 1 comes last, or the core sees it asking.
static bool switch_off(const struct rendezvous *core) {
    if (!__atomic_load_n(&weft_active, __ATOMIC_RELAXED))
        return true;
    __atomic_store_n(&front_writer_offset, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&weft_active, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (!core->start())
        return true;
    __atomic_store_n(&weft_active, 1, __ATOMIC_RELAXED);
    return false;
}

static bool keep_answer(const struct rendezvous *core, bool is_recording) {
    if (!is_recording)
        return !switch_off(core);
    if (front_writer_offset != core->writer_offset)
        __atomic_store_n(&front_writer_offset, core->writer_offset, __ATOMIC_RELAXED);
    return true;
}

static struct rendezvous *find_core(void) {
    struct rendezvous *core = __atomic_load_n(&serving, __ATOMIC_ACQUIRE);
    if (core)
        return core;
    core = core_origin == CORE_WAS_ATTACHED ? &OS_MARKED_OBJECT : os_find_marked_object(serves);
    if (!core)
        core = os_marked_object_of_program();
    if (!core)
        core = &OS_MARKED_OBJECT;
    __atomic_store_n(&front_functions, core->functions, __ATOMIC_RELAXED);
    // Release: a thread that sees the core sees its cache of functions.
    __atomic_store_n(&serving, core, __ATOMIC_RELEASE);
    return core;
}

static bool is_too_early(void) {
    return !__atomic_load_n(&serving, __ATOMIC_RELAXED) && !os_is_ready();
}

bool front_start(void) {
    if (is_too_early())
        return true;
    int error = os_last_error();
    struct rendezvous *core = find_core();
    bool is_recording = keep_answer(core, core->start());
    os_set_last_error(error);
    return is_recording;
}

void front_record(const struct event *event) {
    if (is_too_early()) {
        has_missed_events = true;
        return;
    }
    int error = os_last_error();
    struct rendezvous *core = find_core();
    keep_answer(core, core->record(event));
    os_set_last_error(error);
}

static void record_command(int argc, char **argv) {
    char command[WIRE_MAX_SITE_TEXT];
    size_t length = os_command(command, sizeof command, argc, argv);
    if (length)
        front_record(&(struct event){.kind = WIRE_COMMAND, .text = command, .length = length});
}

OS_CONSTRUCTOR(start_at_load) {
    static const char missed[] = "the events of ifunc resolvers are left out, as those run before "
                                 "a process can be recorded";
    const struct rendezvous *core = find_core();
    if (front_start() && core == &OS_MARKED_OBJECT)
        record_command(argc, argv);
    if (has_missed_events)
        front_record(
            &(struct event){.kind = WIRE_NOTE, .text = missed, .length = sizeof missed - 1});
}
