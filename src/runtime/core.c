// Joining a recording, and giving each image a number and each thread a slot.
#include "runtime/core.h"

#include "runtime/events.h"
#include "runtime/live_stack.h"
#include "runtime/waiting.h"

#include <errno.h>

enum state { UNSTARTED, STARTING, RECORDING, STOPPED };

// A forked child finds all of this zero, and so takes the slow path with no test of its own.
struct private_memory {
    uint64_t image_number;
    struct padded_writer {
        alignas(64) struct writer writer;
    } writers[WIRE_SLOTS];
};

struct recording recording;
static uint32_t state;
static struct private_memory *private;
static struct wire_image image; // in a forked child, the parent's until it has its own
static uint32_t dropped_before_start[WIRE_DROP_KINDS];

static uint32_t new_image_number(void) {
    return __atomic_add_fetch(&recording.memory->images, 1, __ATOMIC_RELAXED);
}

// Racing threads or handlers agree on the number, and would write the same pids.
static void become_child(uint32_t pid, uint32_t flags) {
    struct wire_image child = {
        .start_ticks = core_ticks(),
        .number = new_image_number(),
        .parent_number = image.number,
        .pid = pid,
        .parent_pid = image.pid,
        .flags = WIRE_IMAGE_FORKED | flags | (pid == 1 ? WIRE_IMAGE_OWN_NAMESPACE : 0) |
                 (image.flags & (WIRE_IMAGE_OWN_NAMESPACE | WIRE_IMAGE_HOOKED)),
    };
    child.outer_pid = child.flags & WIRE_IMAGE_OWN_NAMESPACE ? os_outer_process_id() : pid;
    uint64_t none = 0;
    if (__atomic_compare_exchange_n(&private->image_number, &none, child.number, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
        image.number != none) {
        child.number = none ? (uint32_t)none : child.number;
        image = child;
    }
}

// The lowest free one, so that few pages are ever touched. WIRE_SLOTS if there is none.
static uint32_t take_free_slot(void) {
    for (uint32_t group = 0; group < WIRE_SLOTS / 64; group++) {
        uint64_t *taken = &recording.memory->taken_slots[group];
        for (uint64_t seen = __atomic_load_n(taken, __ATOMIC_RELAXED); ~seen;) {
            int bit = __builtin_ctzll(~seen);
            // Acquire: the recorder cleared the slot before it cleared the bit.
            seen = __atomic_fetch_or(taken, UINT64_C(1) << bit, __ATOMIC_ACQUIRE);
            if (!(seen >> bit & 1))
                return group * 64 + (uint32_t)bit;
        }
    }
    return WIRE_SLOTS;
}

static uint32_t take_slot(struct waiting *waiting) {
    uint32_t index;
    do
        index = __atomic_load_n(&recording.memory->out_of_slots, __ATOMIC_RELAXED) == 1
                    ? WIRE_SLOTS + 1
                    : take_free_slot();
    while (index == WIRE_SLOTS && waiting_pause(waiting));
    if (index % 1024 == 1023)
        wire_ring_doorbell(recording.memory);
    return index;
}

static struct writer *open_slot(uint32_t index, uint32_t tid) {
    struct wire_slot *slot = &recording.memory->slots[index];
    for (uint32_t own = WIRE_OWN_CHUNK; own < WIRE_OWN_CHUNK + 2; own++)
        wire_stock(recording.memory, wire_chunk(recording.memory, &recording.settings, index, own),
                   1);
    slot->current = (union wire_lease){.index = WIRE_NO_CHUNK}.word;
    struct wire_identity identity = {image, core_ticks(), tid};
    slot->identity = identity;
    struct writer *writer = &private->writers[index].writer;
    *writer = (struct writer){
        .fast = {.memory = wire_word(recording.memory, 0),
                 .recording = recording.settings.recording},
        .slot_index = index,
        .slot = slot,
        .stack = writer->stack,
    };
    live_stack_reset(writer);
    // Release: the recorder reads the rest of the slot only after this.
    __atomic_store_n(&slot->signature, wire_signature(&identity), __ATOMIC_RELEASE);
    return writer;
}

// Makes no system call, unless the process is new and in a pid namespace, or came from a clone that
// libc did not see.
static struct writer *new_writer(bool just_forked) {
    struct writer **own = core_thread_writer(), *before = *own;
    struct waiting waiting = {.flag = &recording.memory->waiting};
    uint32_t index = take_slot(&waiting);
    if (index >= WIRE_SLOTS)
        return NULL;
    uint32_t tid = os_lifeline_hold(&recording.memory->slots[index].lifeline);
    if (__atomic_load_n(&private->image_number, __ATOMIC_ACQUIRE) != image.number)
        become_child(just_forked ? tid : os_process_id(), just_forked ? 0 : WIRE_IMAGE_RAW_CLONE);
    struct writer *writer =
        open_slot(index, image.flags & WIRE_IMAGE_RAW_CLONE ? os_thread_id() : tid);
    // If a handler has made a writer meanwhile, this slot stays empty until the thread is gone.
    arch_local_swap((uint64_t *)own, (uintptr_t)before, (uintptr_t)writer);
    if (waiting.ticks)
        events_record_stall(*own, waiting.ticks);
    return *own;
}

struct writer *core_writer(void) {
    struct writer *writer = *core_thread_writer();
    return writer && writer->slot ? writer : new_writer(false);
}

bool core_recorder_is_gone(void) {
    if (os_lifeline_is_cut(&recording.memory->recorder) ||
        __atomic_load_n(&recording.memory->closed, __ATOMIC_RELAXED) == recording.settings.password)
        __atomic_store_n(&state, STOPPED, __ATOMIC_RELAXED);
    return __atomic_load_n(&state, __ATOMIC_RELAXED) == STOPPED;
}

// Takes a slot at once, so that the recorder hears of a child that records nothing. Where the
// system does not wipe the private memory, this also does the wiping's job.
static void after_fork(void) {
    int saved_errno = errno;
    struct writer **own = core_thread_writer();
    bool handler_came_first =
        *own && (*own)->slot && image.flags & WIRE_IMAGE_RAW_CLONE && image.pid == os_process_id();
    if (!handler_came_first) {
        *own = NULL;
        private->image_number = 0;
        if (!core_recorder_is_gone())
            new_writer(true);
    }
    errno = saved_errno;
}

static bool accept_memory(const struct os_joined *joined) {
    if (joined->bytes < sizeof(struct wire_memory))
        return false;
    recording.memory = joined->memory;
    recording.settings = recording.memory->settings;
    const struct wire_settings *settings = &recording.settings;
    return settings->version >= WIRE_VERSION && wire_size(settings) <= joined->bytes &&
           settings->small_count <= WIRE_MAX_POOL_CHUNKS &&
           settings->large_count <= WIRE_MAX_POOL_CHUNKS - settings->small_count &&
           (private = os_map_private(sizeof *private));
}

static void begin_image(uint32_t outer_pid) {
    uint32_t pid = os_process_id();
    image = (struct wire_image){
        .start_ticks = core_ticks(),
        .number = new_image_number(),
        .pid = pid,
        .parent_pid = os_parent_id(),
        .outer_pid = outer_pid,
        .flags = (pid != outer_pid ? WIRE_IMAGE_OWN_NAMESPACE : 0) |
                 (core_is_preloaded ? WIRE_IMAGE_HOOKED : 0),
    };
    private->image_number = image.number;
}

static void serve_other_copies(void) {
    bool has_static_tls = core_is_preloaded || os_pin_this_copy();
    if (has_static_tls && !(recording.settings.flags & (WIRE_SYSTEM_CLOCK | WIRE_ALL_STACKS)))
        OS_MARKED_OBJECT.writer_offset = (char *)core_thread_writer() - arch_thread_pointer();
    if (!core_is_preloaded)
        __atomic_store_n(&OS_MARKED_OBJECT.role, CORE_SERVING, __ATOMIC_RELEASE);
}

static enum state join(void) {
    struct os_joined joined;
    enum os_join_result result = os_join(&joined);
    if (result != OS_JOINED)
        return result == OS_TOO_EARLY ? UNSTARTED : STOPPED;
    if (!accept_memory(&joined)) {
        os_unmap(joined.memory, joined.bytes);
        return STOPPED;
    }
    begin_image(joined.outer_pid);
    serve_other_copies();
    os_after_fork(after_fork);
    return RECORDING;
}

bool core_start(void) {
    uint32_t seen = UNSTARTED;
    if (!__atomic_compare_exchange_n(&state, &seen, STARTING, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_ACQUIRE))
        return seen != STOPPED;
    seen = join();
    __atomic_store_n(&state, seen, __ATOMIC_RELEASE);
    if (seen != RECORDING)
        return seen != STOPPED;
    for (int kind = 0; kind < WIRE_DROP_KINDS; kind++)
        if (dropped_before_start[kind])
            __atomic_fetch_add(&recording.memory->dropped[kind], dropped_before_start[kind],
                               __ATOMIC_RELAXED);
    core_writer();
    return true;
}

bool core_record(const struct event *event) {
    if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != RECORDING) {
        if (!core_start())
            return false;
        if (__atomic_load_n(&state, __ATOMIC_ACQUIRE) != RECORDING) {
            events_count_dropped(dropped_before_start, event);
            return true;
        }
    }
    if (event->kind == EVENT_GPU_BEGIN || event->kind == EVENT_GPU_END) {
        if (recording.mark_gpu_zone)
            recording.mark_gpu_zone(event);
        return true;
    }
    struct writer *writer = core_writer();
    if (writer)
        events_record(writer, event);
    else
        events_count_dropped(recording.memory->dropped, event);
    return __atomic_load_n(&state, __ATOMIC_RELAXED) != STOPPED;
}
