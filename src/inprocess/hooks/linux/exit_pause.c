#include "hooks/linux/exit_pause.h"

#include "os/linux/exit_state.h"
#include "os/linux/memory.h"
#include "runtime/writers.h"

enum { PAUSE_US = 100 * 1000, PAUSES_IN_SILENCE = 50, MOST_PAUSES = 3000 };

extern void *__libc_stack_end;

// Pauses are counted, not timed, since the process may be stopped along with the recorder.
static void await_scan(struct recording *recording, uint32_t *answer) {
    const uint32_t *heartbeat = &recording->memory->heartbeat;
    uint32_t last_beat = __atomic_load_n(heartbeat, __ATOMIC_RELAXED);
    for (int pauses = 0, silent = 0; pauses < MOST_PAUSES && silent < PAUSES_IN_SILENCE; pauses++) {
        uint32_t seen = __atomic_load_n(answer, __ATOMIC_ACQUIRE);
        uint32_t beat = __atomic_load_n(heartbeat, __ATOMIC_RELAXED);
        if (seen == WIRE_SCAN_IS_OVER || core_recorder_is_gone(recording) ||
            ~beat == __atomic_load_n(&recording->memory->given_up_at, __ATOMIC_RELAXED))
            break;
        silent = seen == WIRE_SCAN_HAS_BEGUN && beat != last_beat ? 0 : silent + 1;
        last_beat = beat;
        os_wait_while(answer, seen, PAUSE_US);
    }
    // A scan that is still running finds this at its end, and discards its result.
    __atomic_store_n(answer, WIRE_SCAN_IS_OVER, __ATOMIC_SEQ_CST);
}

static void ask_for_scan(void *state) {
    struct recording *recording = &launch_recording;
    struct writer *writer = writers_own(recording);
    if (!writer)
        return;
    struct wire_slot *slot = writer->slot;
    uint32_t dropped = slot->dropped[WIRE_DROPPED_TASK_EVENTS];
    __atomic_store_n(&slot->waiting, 0, __ATOMIC_SEQ_CST);
    core_record(&(struct event){.kind = WIRE_EXIT, .values = {(uintptr_t)state}});
    if (slot->dropped[WIRE_DROPPED_TASK_EVENTS] != dropped)
        return;
    wire_ring_doorbell(recording->memory);
    await_scan(recording, &slot->waiting);
    core_record(&(struct event){.kind = WIRE_EXIT});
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
