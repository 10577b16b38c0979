// The memory of an earlier recording is never unmapped, since a thread may be held up in the midst
// of an event for any time. Once every thread has left it, a later recording takes its place.
#include "runtime/attaching.h"

#include "runtime/front.h"
#include "runtime/thread_writer.h"
#include "runtime/writers.h"

struct wire_attachment OS_ATTACHMENT_OBJECT = {
    .self = &OS_ATTACHMENT_OBJECT, .active = &weft_active, .writer_offset = &front_writer_offset};

static struct recording *newest;

bool attaching_refuse(void) {
    bool was_launched = core_origin == CORE_WAS_PRELOADED;
    union wire_reply old = {.word = __atomic_load_n(&OS_ATTACHMENT_OBJECT.reply, __ATOMIC_ACQUIRE)};
    union wire_reply reply = {{__atomic_load_n(&OS_ATTACHMENT_OBJECT.asked, __ATOMIC_ACQUIRE),
                               was_launched ? WIRE_WAS_LAUNCHED : WIRE_ALREADY_RECORDED}};
    struct recording *current = core_recording();
    if (!was_launched && (!current || core_recorder_is_gone(current)))
        return false;
    // Another thread may have joined that very recorder just now.
    if (reply.asked != old.asked)
        __atomic_compare_exchange_n(&OS_ATTACHMENT_OBJECT.reply, &old.word, reply.word, false,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    return true;
}

// The thread that made a child has a writer there that no liveness lock of the child's stands for.
static bool is_vacant(const struct recording *recording) {
    WIRE_TAKEN_SLOTS_EACH (index, recording->memory)
        if (!os_liveness_lock_is_cut(&recording->memory->slots[index].liveness_lock))
            return false;
    return recording->image.flags & WIRE_IMAGE_ATTACHED && recording->image.pid == os_process_id();
}

// May move the joined memory.
static struct recording *find_room(struct os_joined *joined) {
    for (struct recording *old = newest; old; old = old->earlier) {
        if (old != core_recording() && old->bytes == joined->bytes && is_vacant(old) &&
            os_move_over(joined->memory, joined->bytes, old->memory)) {
            joined->memory = old->memory;
            return old;
        }
    }
    return NULL;
}

static struct recording *join(void) {
    struct os_joined joined;
    uint64_t invited = OS_ATTACHMENT_OBJECT.invitation.fields[WIRE_INVITED_PID];
    if ((invited && invited != os_process_id()) || !thread_writer_claim() ||
        !os_join(&OS_ATTACHMENT_OBJECT.invitation, &joined))
        return NULL;
    struct wire_settings settings;
    struct recording *recording = NULL, *fresh = NULL;
    if (writers_read_settings(&joined, &settings) && !(recording = find_room(&joined)))
        recording = fresh = os_map_inherited(sizeof *fresh);
    uint32_t flags =
        WIRE_IMAGE_ATTACHED | (core_origin == CORE_WAS_ATTACHED ? WIRE_IMAGE_ONLY_HOOKS : 0);
    if (!recording || !writers_begin(recording, &joined, &settings, flags)) {
        os_unmap(joined.memory, joined.bytes);
        if (fresh)
            os_unmap(fresh, sizeof *fresh);
        return NULL;
    }
    if (fresh) {
        fresh->earlier = newest;
        newest = fresh;
    }
    return recording;
}

struct recording *attaching_accept(void) {
    uint32_t asked = __atomic_load_n(&OS_ATTACHMENT_OBJECT.asked, __ATOMIC_ACQUIRE);
    const struct recording *last = core_recording();
    if (last) // its recorder may have been killed
        wire_shut(last->memory, &last->settings, last->slot_count);
    struct recording *recording = join();
    union wire_reply reply = {{asked, recording ? WIRE_JOINED : WIRE_OUT_OF_REACH}};
    // Release: the invitation has been read by the time that a recorder sees the reply.
    __atomic_store_n(&OS_ATTACHMENT_OBJECT.reply, reply.word, __ATOMIC_RELEASE);
    return recording;
}
