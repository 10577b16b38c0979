#include "hooks/linux/pauses.h"

#include "os/linux/exit_state.h"
#include "os/linux/memory.h"
#include "runtime/front.h"
#include "runtime/writers.h"

enum { PAUSE_US = 100 * 1000, PAUSES_IN_SILENCE = 50, MOST_PAUSES = 3000 };
// The recorder has no heartbeat while it plans the probes of a module, which may be large.
enum { PAUSES_IN_PLANNING = 300 };

extern void *__libc_stack_end;

// Pauses are counted, not timed, since the process may be stopped along with the recorder.
static void await_recorder(struct recording *recording, uint32_t *answer, int patience) {
    const uint32_t *heartbeat = &recording->memory->heartbeat;
    uint32_t last_beat = __atomic_load_n(heartbeat, __ATOMIC_RELAXED);
    for (int pauses = 0, silent = 0; pauses < MOST_PAUSES; pauses++) {
        uint32_t seen = __atomic_load_n(answer, __ATOMIC_ACQUIRE);
        if (silent >= (seen == WIRE_PAUSE_IS_HEARD ? patience : PAUSES_IN_SILENCE))
            break;
        uint32_t beat = __atomic_load_n(heartbeat, __ATOMIC_RELAXED);
        if (seen == WIRE_PAUSE_IS_OVER || core_recorder_is_gone(recording) ||
            ~beat == __atomic_load_n(&recording->memory->given_up_at, __ATOMIC_RELAXED))
            break;
        silent = seen == WIRE_PAUSE_IS_HEARD && beat != last_beat ? 0 : silent + 1;
        last_beat = beat;
        os_wait_while(answer, seen, PAUSE_US);
    }
    // A scan that is still running finds this at its end, and discards its result.
    __atomic_store_n(answer, WIRE_PAUSE_IS_OVER, __ATOMIC_SEQ_CST);
}

// False if the request could not be sent.
static bool pause_for(enum wire_kind kind, const void *subject) {
    struct recording *recording = &launch_recording;
    struct writer *writer = writers_own(recording);
    if (!writer)
        return false;
    struct wire_slot *slot = writer->slot;
    uint32_t dropped = slot->dropped[WIRE_DROPPED_TASK_EVENTS];
    __atomic_store_n(&slot->waiting, 0, __ATOMIC_SEQ_CST);
    core_record(&(struct event){.kind = kind, .values = {(uintptr_t)subject}});
    if (slot->dropped[WIRE_DROPPED_TASK_EVENTS] != dropped)
        return false;
    wire_ring_doorbell(recording->memory);
    await_recorder(recording, &slot->waiting,
                   kind == WIRE_PROBE_REQUEST ? PAUSES_IN_PLANNING : PAUSES_IN_SILENCE);
    return true;
}

static void ask_for_scan(void *state) {
    if (pause_for(WIRE_EXIT, state))
        core_record(&(struct event){.kind = WIRE_EXIT});
}

// Not aside, since the recorder has this thread map memory. Under valgrind the code that runs is a
// translation.
bool weft_hook_pause_for_patches(struct wire_patching *patching) {
    int error = os_last_error();
    bool has_asked = front_start() && core_recording() == &launch_recording &&
                     !os_has_memory_checker() && pause_for(WIRE_PATCH_REQUEST, patching);
    os_set_last_error(error);
    return has_asked;
}

bool weft_hook_pause_for_probes(struct wire_probing *probing) {
    int error = os_last_error();
    probing->is_done = false;
    if (core_recording() == &launch_recording && !os_has_memory_checker())
        pause_for(WIRE_PROBE_REQUEST, probing);
    os_set_last_error(error);
    return __atomic_load_n(&probing->is_done, __ATOMIC_ACQUIRE);
}

void weft_hook_pause_at_exit(const void *return_slot, const void *exit_code, const void *allocator,
                             bool may_be_vforked) {
    struct recording *recording = &launch_recording;
    if (core_recording() != recording || core_recorder_is_gone(recording) ||
        recording->settings.heap_sample_bytes)
        return;
    int error = os_last_error();
    struct exit_state state = {.password = recording->settings.password,
                               .return_slot = (uintptr_t)return_slot,
                               .exit_code = (uintptr_t)exit_code,
                               .thread_pointer = (uintptr_t)arch_thread_pointer(),
                               .arguments = (uintptr_t)__libc_stack_end,
                               .allocator = (uintptr_t)allocator,
                               .own_mappings = (uintptr_t)memory_own_ranges()};
    // The memory of vfork's child is its parent's, which lives on. Aside, no handler runs.
    if (!may_be_vforked || os_process_id() == recording->image.pid)
        os_run_aside(ask_for_scan, &state);
    os_set_last_error(error);
}
