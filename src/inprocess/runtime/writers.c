#include "runtime/writers.h"

#include "runtime/events.h"
#include "runtime/footprint.h"
#include "runtime/live_stack.h"
#include "runtime/waiting.h"

// A forked child finds all of this zero, and so takes the slow path with no test of its own.
struct private_memory {
    uint64_t image_number;
    struct padded_writer {
        alignas(64) struct writer writer;
    } writers[WIRE_SLOTS];
};

bool writers_read_settings(const struct os_joined *joined, struct wire_settings *settings) {
    if (joined->bytes < sizeof(struct wire_memory))
        return false;
    *settings = ((const struct wire_memory *)joined->memory)->settings;
    return settings->version >= WIRE_VERSION && wire_size(settings) <= joined->bytes &&
           settings->small_count <= WIRE_MAX_POOL_CHUNKS &&
           settings->large_count <= WIRE_MAX_POOL_CHUNKS - settings->small_count;
}

static uint32_t new_image_number(struct recording *recording) {
    return __atomic_add_fetch(&recording->memory->images, 1, __ATOMIC_RELAXED);
}

bool writers_begin(struct recording *recording, const struct os_joined *joined,
                   const struct wire_settings *settings, uint32_t flags) {
    if (!recording->private && !(recording->private = os_map_private(sizeof *recording->private)))
        return false;
    recording->memory = joined->memory;
    recording->bytes = joined->bytes;
    recording->settings = *settings;
    recording->slot_count = WIRE_SLOTS;
    uint64_t limit = os_address_space_limit();
    footprint_trim_slots(recording, limit);
    footprint_trim_pool(recording, limit);
    if (recording->slot_count > wire_slot_count(settings))
        recording->slot_count = wire_slot_count(settings);
    INVARIANT(recording->slot_count <= WIRE_SLOTS);
    recording->least_site_words = 0;
    recording->is_over = false;
    uint32_t pid = os_process_id();
    recording->image = (struct wire_image){
        .number = new_image_number(recording),
        .start_ticks = settings->flags & WIRE_SYSTEM_CLOCK ? os_clock_ns() : arch_ticks(),
        .pid = pid,
        .parent_pid = os_parent_id(),
        .outer_pid = joined->outer_pid,
        .flags = flags | (pid != joined->outer_pid ? WIRE_IMAGE_OWN_NAMESPACE : 0),
    };
    recording->private->image_number = recording->image.number;
    return true;
}

static bool is_new_child(const struct recording *recording) {
    return __atomic_load_n(&recording->private->image_number, __ATOMIC_ACQUIRE) !=
           recording->image.number;
}

// Racing threads or handlers agree on the number, and would write the same pids.
static void become_child(struct recording *recording, uint32_t pid, uint32_t flags) {
    struct wire_image child = {
        .start_ticks = core_ticks(),
        .number = new_image_number(recording),
        .parent_number = recording->image.number,
        .pid = pid,
        .parent_pid = recording->image.pid,
        .flags = WIRE_IMAGE_FORKED | flags | (pid == 1 ? WIRE_IMAGE_OWN_NAMESPACE : 0) |
                 (recording->image.flags &
                  (WIRE_IMAGE_OWN_NAMESPACE | WIRE_IMAGE_HOOKED | WIRE_IMAGE_ONLY_HOOKS)),
    };
    child.outer_pid = child.flags & WIRE_IMAGE_OWN_NAMESPACE ? os_outer_process_id() : pid;
    uint64_t none = 0;
    if (__atomic_compare_exchange_n(&recording->private->image_number, &none, child.number, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) ||
        recording->image.number != none) {
        child.number = none ? (uint32_t)none : child.number;
        recording->image = child;
    }
}

// The lowest free one, so that few pages are ever touched. WIRE_SLOTS if there is none, and
// more if the recorder would not know to make room.
static uint32_t take_free_slot(struct recording *recording) {
    for (uint32_t group = 0; group < WIRE_SLOTS / 64; group++) {
        if (group >= __atomic_load_n(&recording->slot_count, __ATOMIC_RELAXED) / 64)
            return WIRE_SLOTS + 1;
        uint64_t *taken = &recording->memory->taken_slots[group];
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

static uint32_t take_slot(struct recording *recording, struct waiting *waiting) {
    uint32_t index;
    do
        index = __atomic_load_n(&recording->memory->out_of_slots, __ATOMIC_RELAXED) == 1
                    ? WIRE_SLOTS + 1
                    : take_free_slot(recording);
    while (index == WIRE_SLOTS && waiting_pause(recording, waiting));
    if (index % 1024 == 1023)
        wire_ring_doorbell(recording->memory);
    return index;
}

static struct writer *open_slot(struct recording *recording, uint32_t index, uint32_t tid) {
    INVARIANT(index < WIRE_SLOTS);
    struct wire_slot *slot = &recording->memory->slots[index];
    for (uint32_t own = WIRE_OWN_CHUNK; own < WIRE_OWN_CHUNK + 2; own++)
        wire_reset_chunk(recording->memory,
                         wire_chunk(recording->memory, &recording->settings, index, own), 1);
    slot->current = (union wire_lease){.index = WIRE_NO_CHUNK}.word;
    struct wire_identity identity = {recording->image, core_ticks(), tid};
    slot->identity = identity;
    struct writer *writer = &recording->private->writers[index].writer;
    *writer = (struct writer){
        .fast = {.memory = wire_word(recording->memory, 0),
                 .recording = recording->settings.recording},
        .slot_index = index,
        .slot = slot,
        .recording = recording,
        .stack = writer->stack,
    };
    live_stack_reset(writer);
    // Release: the recorder reads the rest of the slot only after this.
    __atomic_store_n(&slot->signature, wire_signature(&identity), __ATOMIC_RELEASE);
    return writer;
}

// Makes no system call, unless the process is new and in a pid namespace, or came from a clone that
// libc did not see.
struct writer *writers_add(struct recording *recording, struct writer *before, bool just_forked) {
    struct writer **own = thread_writer();
    // A later recording may have begun while this thread was held up.
    if (!own || recording != core_recording())
        return NULL;
    if (recording->settings.flags & WIRE_NO_CHILDREN && is_new_child(recording)) {
        __atomic_store_n(&recording->is_over, true, __ATOMIC_RELAXED);
        return NULL;
    }
    struct wire_slot *left = before ? before->slot : NULL;
    struct waiting waiting = {.flag = &recording->memory->waiting};
    uint32_t index = take_slot(recording, &waiting);
    if (index >= WIRE_SLOTS)
        return NULL;
    uint32_t tid = os_liveness_lock_hold(&recording->memory->slots[index].liveness_lock);
    if (is_new_child(recording))
        become_child(recording, just_forked ? tid : os_process_id(),
                     just_forked ? 0 : WIRE_IMAGE_RAW_CLONE);
    struct writer *writer = open_slot(
        recording, index, recording->image.flags & WIRE_IMAGE_RAW_CLONE ? os_thread_id() : tid);
    // If a handler has made a writer meanwhile, this slot stays empty until the thread is gone.
    if (arch_local_swap((uint64_t *)own, (uintptr_t)before, (uintptr_t)writer) && left)
        os_liveness_lock_cut(&left->liveness_lock);
    if (waiting.ticks)
        events_record_stall(*own, waiting.ticks);
    return *own;
}

// Takes a slot at once, so that the recorder hears of a child that records nothing. Where the
// system does not wipe the private memory, this also does the wiping's job.
void writers_after_fork(void) {
    struct recording *recording = core_recording();
    int error = os_last_error();
    struct writer **own = thread_writer();
    bool handler_came_first = *own && (*own)->slot &&
                              recording->image.flags & WIRE_IMAGE_RAW_CLONE &&
                              recording->image.pid == os_process_id();
    if (!handler_came_first) {
        *own = NULL;
        recording->private->image_number = 0;
        if (!core_recorder_is_gone(recording))
            writers_add(recording, NULL, true);
    }
    os_set_last_error(error);
}
