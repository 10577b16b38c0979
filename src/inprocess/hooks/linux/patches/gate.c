#include "hooks/linux/patches/gate.h"

#include "hooks/heap/heap.h"
#include "machine_code.h"
#include "wire/probes.h"

#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

THREAD_VARIABLE uint64_t gate_seen_state = UINT64_MAX;
struct recorder_signs gate_signs;
static __thread __attribute__((tls_model("initial-exec"))) bool is_starting;

static bool protect(uint64_t address, int protection) {
    uint64_t page = getauxval(AT_PAGESZ);
    return syscall(SYS_mprotect, address & -page, page, protection) == 0;
}

static bool is_readable(uint64_t address) {
    return weft_hook_is_readable((const void *)(address & -sizeof address));
}

// Its module may be gone.
static bool is_there(const struct wire_jump *jump) {
    return is_readable(jump->place) && is_readable(jump->place + WIRE_JUMP_BYTES - 1) &&
           memcmp((const void *)jump->place, jump->code, WIRE_JUMP_BYTES) == 0;
}

// A jump that cannot be taken out in one store stays, and leads straight on to its function.
static void remove_jump(const struct wire_jump *jump) {
    if (!arch_can_swap_jump(jump->place) || !is_there(jump) ||
        !protect(jump->place, PROT_READ | PROT_WRITE | PROT_EXEC))
        return;
    arch_swap_jump(jump->place, jump->displaced);
    protect(jump->place, PROT_READ | PROT_EXEC);
}

static void remove_probes(const struct wire_probe_area *area) {
    for (uint64_t i = 0; i < area->count; i++) {
        volatile uint16_t *semaphore = (uint16_t *)area->probes[i].semaphore;
        if (semaphore && is_there(&area->probes[i].jump) && *semaphore)
            --*semaphore;
    }
    for (uint64_t i = 0; i < area->count; i++)
        remove_jump(&area->probes[i].jump);
}

static void remove_jumps(void) {
    for (const struct wire_patch_area *area = (const void *)weft_patching.areas; area;
         area = (const void *)area->next)
        for (uint64_t i = 0; i < area->count; i++)
            remove_jump(&area->patches[i].jump);
    for (const struct wire_probe_area *area = (const void *)weft_patching.probe_areas; area;
         area = (const void *)area->next)
        remove_probes(area);
}

static bool enter_phase(union wire_patch_state *state, enum wire_patch_phase phase) {
    union wire_patch_state next = {{phase, state->round}};
    if (!__atomic_compare_exchange_n(&weft_patching.state, &state->word, next.word, false,
                                     __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return false;
    *state = next;
    return true;
}

// A child of a raw clone would wait for good, as it lacks the thread that is starting.
static void await_start(union wire_patch_state *state) {
    enum { PAUSE_NS = 50 * 1000, MOST_PAUSES = 10 * 1000 };
    static int pauses;
    while (state->phase == WIRE_PATCHES_STARTING &&
           __atomic_add_fetch(&pauses, 1, __ATOMIC_RELAXED) < MOST_PAUSES) {
        syscall(SYS_futex, &state->round, FUTEX_WAIT_PRIVATE, state->round,
                &(struct timespec){0, PAUSE_NS});
        state->word = __atomic_load_n(&weft_patching.state, __ATOMIC_ACQUIRE);
    }
    __atomic_store_n(&pauses, state->phase == WIRE_PATCHES_STARTING ? MOST_PAUSES : 0,
                     __ATOMIC_RELAXED);
}

static void start_round(void *context) {
    union wire_patch_state *state = context;
    if (state->phase != WIRE_PATCHES_WRITTEN || !enter_phase(state, WIRE_PATCHES_STARTING)) {
        await_start(state);
        return;
    }
    is_starting = true;
    bool has_started = weft_hook_watch_recorder(&gate_signs);
    gate_forget_last_round();
    is_starting = false;
    enter_phase(state, has_started ? WIRE_PATCHES_ON : WIRE_PATCHES_WRITTEN);
}

static void end_round(void *context) {
    union wire_patch_state *state = context;
    if (!enter_phase(state, WIRE_PATCHES_REMOVING))
        return;
    remove_jumps();
    enter_phase(state, WIRE_PATCHES_OFF);
}

bool gate_catch_up(void) {
    union wire_patch_state state = {.word =
                                        __atomic_load_n(&weft_patching.state, __ATOMIC_ACQUIRE)};
    if ((state.phase == WIRE_PATCHES_WRITTEN || state.phase == WIRE_PATCHES_STARTING) &&
        !is_starting)
        weft_hook_run_aside(start_round, &state);
    if (state.phase != WIRE_PATCHES_ON)
        return false;
    if (!recorder_signs_hold(&gate_signs)) {
        weft_hook_run_aside(end_round, &state);
        return false;
    }
    if (state.round != WIRE_ROUND_AT_LAUNCH) { // an earlier one may have sampled at another rate
        if (heap_thread.bytes_left >= INSIDE)
            return false;
        heap_thread.bytes_left = heap_thread.random = 0;
    }
    gate_seen_state = state.word;
    return true;
}

void gate_after_fork(void) {
    union wire_patch_state state = {.word = weft_patching.state};
    if (state.phase == WIRE_PATCHES_STARTING || state.phase == WIRE_PATCHES_REMOVING)
        enter_phase(&state,
                    state.phase == WIRE_PATCHES_STARTING ? WIRE_PATCHES_WRITTEN : WIRE_PATCHES_ON);
}
