#include "record/linux/stack_copy.h"

#include "base/memory.h"
#include "unwind/unwind.h"

enum { MOST_FRAMES = 4096 };

struct copy_unwinder {
    struct stacks *stacks;
    const struct wire_calls *calls;
    struct module *kernel, *unmapped;
    ARRAY(struct stack_frame) frames;
    struct unwind_cache cache;
};

struct copy_unwinder *copy_unwinder_create(struct stacks *stacks, const struct wire_calls *calls) {
    struct copy_unwinder *unwinder = memory_zeroed(1, sizeof *unwinder);
    unwinder->stacks = stacks;
    unwinder->calls = calls;
    unwinder->kernel = modules_fileless(stacks_modules(stacks), MODULE_KERNEL);
    unwinder->unmapped = modules_fileless(stacks_modules(stacks), MODULE_UNMAPPED);
    return unwinder;
}

void copy_unwinder_destroy(struct copy_unwinder *unwinder) {
    ARRAY_FREE(&unwinder->frames);
    free(unwinder);
}

static void add_frame(struct copy_unwinder *unwinder, struct module *module, uint64_t offset) {
    ARRAY_PUSH(&unwinder->frames, (struct stack_frame){.place = {module, offset}});
}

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

static struct unwind_frame innermost_frame(const uint64_t *registers) {
    return (struct unwind_frame){.at = {.ip = registers[ARCH_REGISTER_IP],
                                        .sp = registers[ARCH_REGISTER_SP],
                                        .bp = registers[ARCH_REGISTER_BP],
                                        .bx = registers[ARCH_REGISTER_BX]},
                                 .interrupted = true,
                                 .all_registers = registers};
}

// Nothing called the code that a handler returns to, so its frame is at the return address itself.
static void mark_signal_frame(struct stack_frame *frame, const struct unwind_frame *handlers) {
    frame->delivers_signal = true;
    frame->place.offset += !handlers->interrupted;
}

// False if the frame is not that of a call's trampoline.
static bool leave_landing(const struct copy_unwinder *unwinder, struct unwind_frame *frame) {
    uint64_t displaced = wire_landing_return(unwinder->calls, frame->at.ip);
    if (displaced) {
        frame->at.ip = displaced;
        *frame = (struct unwind_frame){.at = frame->at};
    }
    return displaced;
}

// True if it reached the thread's entry.
static bool add_user_frames(struct copy_unwinder *unwinder, const struct address_space *space,
                            const struct stack_copy *copy) {
    struct unwind_frame frame = innermost_frame(copy->registers);
    struct unwinder walk = {.stack = {copy->memory, copy->memory_size, frame.at.sp},
                            .cache = &unwinder->cache,
                            .locate = locate,
                            .context = (void *)space};
    enum unwind_result result = UNWIND_STEPPED;
    struct code_place place;
    while (result == UNWIND_STEPPED && unwinder->frames.count < MOST_FRAMES &&
           address_space_find(space, unwind_frame_address(&frame), &place)) {
        add_frame(unwinder, place.module, place.offset);
        if (place.module->kind == MODULE_WEFT && leave_landing(unwinder, &frame))
            continue;
        struct unwind_frame before = frame;
        result = copy->is_native ? unwind_step(&walk, &frame, cache_key(place)) : UNWIND_CUT;
        if (result == UNWIND_STEPPED && frame.interrupted)
            mark_signal_frame(ARRAY_LAST(&unwinder->frames), &before);
    }
    return result == UNWIND_COMPLETE;
}

struct unwound_stack copy_unwinder_run(struct copy_unwinder *unwinder,
                                       const struct address_space *space,
                                       const struct stack_copy *copy) {
    unwinder->frames.count = 0;
    for (size_t i = 0; i < copy->kernel_count; i++)
        add_frame(unwinder, unwinder->kernel, copy->kernel_addresses[i] - (i > 0));
    bool complete = copy->has_registers && add_user_frames(unwinder, space, copy);
    if (!unwinder->frames.count)
        add_frame(unwinder, unwinder->unmapped, 0);
    uint32_t id =
        stacks_intern(unwinder->stacks, 0, unwinder->frames.items, unwinder->frames.count);
    return (struct unwound_stack){id, complete};
}
