#include "record/linux/stacks/frame_walk.h"

#include "unwind/undescribed.h"

static bool locate(void *space, uint64_t address, struct unwind_place *found) {
    struct code_place place;
    if (!address_space_find(space, address, &place))
        return false;
    *found = (struct unwind_place){module_code(place.module)->table, place.offset};
    return true;
}

static uint64_t cache_key(struct code_place place) {
    return place.offset > UINT32_MAX ? UNWIND_KEY_LIMIT
                                     : map_pair_key(place.module->number, place.offset);
}

// Nothing called the code that a handler returns to, so its frame is at the return address itself.
static void mark_signal_frame(struct stack_frame *frame, const struct unwind_frame *handlers) {
    frame->delivers_signal = true;
    frame->place.offset += !handlers->interrupted;
}

// False if the frame is not that of a call's trampoline.
static bool leave_landing(const struct wire_calls *calls, struct unwind_frame *frame) {
    uint64_t displaced = wire_landing_return(calls, frame->at.ip);
    if (displaced) {
        frame->at.ip = displaced;
        *frame = (struct unwind_frame){.at = frame->at};
    }
    return displaced;
}

static struct unwinder unwinder_of(const struct frame_walk *walk) {
    return (struct unwinder){walk->stack, walk->cache, locate, (void *)walk->space};
}

enum unwind_result frame_walk_step(struct frame_walk *walk, struct stack_frame *found) {
    struct unwind_frame *frame = &walk->frame, before = *frame;
    *found = (struct stack_frame){0};
    walk->ran_out = false;
    if (!address_space_find(walk->space, unwind_frame_address(frame), &found->place))
        return UNWIND_CUT;
    if (found->place.module->kind == MODULE_WEFT && leave_landing(walk->calls, frame))
        return UNWIND_STEPPED;
    struct unwinder unwinder = unwinder_of(walk);
    enum unwind_result result = unwind_step(&unwinder, frame, cache_key(found->place));
    if (result == UNWIND_STEPPED && frame->interrupted)
        mark_signal_frame(found, &before);
    // Hand-written fibers start with no return address.
    if (result == UNWIND_STEPPED && !frame->at.ip && !frame->interrupted &&
        unwind_rule_is_plain(unwind_cache_get(walk->cache, cache_key(found->place))))
        return UNWIND_COMPLETE;
    if (result == UNWIND_CUT) {
        walk->ran_out = frame->ip_saved_at >= walk->stack.address + walk->stack.size;
        *frame = before;
    }
    return result;
}

bool frame_walk_call_fits(const struct frame_walk *walk, uint64_t return_address, uint64_t callee) {
    struct unwinder unwinder = unwinder_of(walk);
    return unwind_call_may_lead_to(&unwinder, return_address, callee);
}

static bool reaches_entry(struct frame_walk walk) {
    enum { MOST_STEPS = 1024 };
    enum unwind_result result = UNWIND_STEPPED;
    for (int i = 0; i < MOST_STEPS && result == UNWIND_STEPPED; i++)
        result = frame_walk_step(&walk, &(struct stack_frame){0});
    return result == UNWIND_COMPLETE;
}

bool frame_walk_guess_frame_pointer(struct frame_walk *walk) {
    uint64_t *bp = &walk->frame.at.bp, address;
    for (*bp = walk->frame.at.sp; unwind_read(&walk->stack, *bp + sizeof *bp, &address);
         *bp += sizeof *bp)
        if (frame_walk_call_fits(walk, address, unwind_frame_address(&walk->frame)) &&
            reaches_entry(*walk))
            return true;
    *bp = 0;
    return false;
}
