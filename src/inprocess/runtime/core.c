// Joining a recording, and leading each event to its thread's writer.
#include "runtime/core.h"

#include "runtime/attaching.h"
#include "runtime/events.h"
#include "runtime/functions.h"
#include "runtime/live_modules.h"
#include "runtime/live_step.h"
#include "runtime/writers.h"

enum state { UNSTARTED, STARTING, STARTED };

struct recording launch_recording, *current_recording;
bool core_reads_system_clock;
static uint32_t state;
static bool is_resident;
static uint32_t dropped_before_start[WIRE_DROP_KINDS];

bool core_recorder_is_gone(struct recording *recording) {
    const struct wire_memory *memory = recording->memory;
    if (os_liveness_lock_is_cut(&memory->recorder) ||
        __atomic_load_n(&memory->closed, __ATOMIC_RELAXED) == recording->settings.password)
        __atomic_store_n(&recording->is_over, true, __ATOMIC_RELAXED);
    return __atomic_load_n(&recording->is_over, __ATOMIC_RELAXED);
}

static bool goes_on(const struct recording *recording) {
    return recording && !__atomic_load_n(&recording->is_over, __ATOMIC_RELAXED);
}

static void make_current(struct recording *recording) {
    INVARIANT(__atomic_load_n(&state, __ATOMIC_RELAXED) == STARTING);
    uint32_t flags = recording->settings.flags;
    bool has_fast_path = !(flags & (WIRE_SYSTEM_CLOCK | WIRE_ALL_STACKS));
    core_reads_system_clock = flags & WIRE_SYSTEM_CLOCK;
    OS_MARKED_OBJECT.writer_offset = has_fast_path ? thread_writer_offset(is_resident) : 0;
    // Publishes the recording, and comes before the emptying of caches: see core_has_left().
    __atomic_store_n(&current_recording, recording, __ATOMIC_SEQ_CST);
}

// Runs at load, and so may take the loader's lock, which the answer to an attach may not.
static void join_launcher(void) {
    struct os_joined joined;
    is_resident =
        core_origin != CORE_WAS_LINKED || os_marked_object_of_program() == &OS_MARKED_OBJECT;
    if (core_origin == CORE_WAS_ATTACHED || !os_join(NULL, &joined))
        return;
    struct wire_settings settings;
    if (!writers_read_settings(&joined, &settings) || !thread_writer_claim() ||
        !writers_begin(&launch_recording, &joined, &settings,
                       core_origin == CORE_WAS_PRELOADED ? WIRE_IMAGE_HOOKED : 0)) {
        os_unmap(joined.memory, joined.bytes);
        return;
    }
    if (!is_resident)
        os_pin_this_copy();
    live_watch_unloading();
    make_current(&launch_recording);
    // Release: another copy's front that sees the role finds the recording too.
    if (core_origin == CORE_WAS_LINKED)
        __atomic_store_n(&OS_MARKED_OBJECT.role, CORE_SERVING, __ATOMIC_RELEASE);
    os_after_fork(writers_after_fork);
}

// The one thread that wins may set up a recording. Its release of STARTED shows that to all others,
// which do not wait meanwhile.
static bool take_turn(uint32_t seen) {
    return __atomic_compare_exchange_n(&state, &seen, STARTING, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static void start_at_launch(void) {
    join_launcher();
    __atomic_store_n(&state, STARTED, __ATOMIC_RELEASE);
    if (core_recording() != &launch_recording)
        return;
    for (int kind = 0; kind < WIRE_DROP_KINDS; kind++)
        if (dropped_before_start[kind])
            __atomic_fetch_add(
                &(kind < WIRE_DROP_GROUP
                      ? launch_recording.memory->dropped
                      : launch_recording.memory->later_dropped)[kind % WIRE_DROP_GROUP],
                dropped_before_start[kind], __ATOMIC_RELAXED);
    writers_own(&launch_recording);
}

// What other threads emit meanwhile is from before the recording, and so no loss.
static void start_at_attach(void *unused) {
    (void)unused;
    struct recording *recording = attaching_is_asked() ? attaching_accept() : NULL;
    if (recording) {
        make_current(recording);
        functions_forget();
        live_modules_forget();
    }
    __atomic_store_n(&state, STARTED, __ATOMIC_RELEASE);
}

bool core_is_settled(void) {
    return !attaching_is_asked() && __atomic_load_n(&state, __ATOMIC_ACQUIRE) == STARTED;
}

bool core_start(void) {
    uint32_t seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE);
    if (seen == UNSTARTED && take_turn(seen))
        start_at_launch();
    else if (seen == STARTED && attaching_is_asked() && !attaching_refuse() && take_turn(seen))
        os_run_aside(start_at_attach, NULL);
    return !core_is_settled() || goes_on(core_recording());
}

bool core_record(const struct event *event) {
    if (!core_is_settled() && core_start() &&
        __atomic_load_n(&state, __ATOMIC_ACQUIRE) != STARTED) {
        events_count_dropped(dropped_before_start, dropped_before_start + WIRE_DROP_GROUP, event);
        return true;
    }
    struct recording *recording = core_recording();
    if (!goes_on(recording))
        return false;
    if (event->kind == EVENT_GPU_BEGIN || event->kind == EVENT_GPU_END) {
        if (recording->mark_gpu_zone)
            recording->mark_gpu_zone(event);
        return true;
    }
    struct writer *writer = writers_own(recording);
    if (writer)
        events_record(writer, event);
    else if (goes_on(recording))
        events_count_dropped(recording->memory->dropped, recording->memory->later_dropped, event);
    return goes_on(recording);
}

void core_after_fork(void) {
    if (state == STARTING)
        state = STARTED;
}
