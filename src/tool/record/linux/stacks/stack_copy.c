#include "record/linux/stacks/stack_copy.h"

#include "base/memory.h"
#include "record/linux/stacks/outer_frames.h"

enum { MOST_FRAMES = 8192 }; // more than a copy holds; signal frames may lead in a circle

struct copy_unwinder {
    struct stacks *stacks;
    const struct wire_calls *calls;
    struct module *kernel, *unmapped;
    ARRAY(struct stack_frame) frames;
    struct outer_frames outer;
    struct unwind_cache cache;
};

struct copy_unwinder *copy_unwinder_create(struct stacks *stacks, const struct wire_calls *calls) {
    struct copy_unwinder *unwinder = memory_zeroed(1, sizeof *unwinder);
    unwinder->stacks = unwinder->outer.stacks = stacks;
    unwinder->calls = calls;
    unwinder->kernel = modules_fileless(stacks_modules(stacks), MODULE_KERNEL);
    unwinder->unmapped = modules_fileless(stacks_modules(stacks), MODULE_UNMAPPED);
    return unwinder;
}

void copy_unwinder_destroy(struct copy_unwinder *unwinder) {
    outer_frames_free(&unwinder->outer);
    ARRAY_FREE(&unwinder->frames);
    free(unwinder);
}

static void add_frame(struct copy_unwinder *unwinder, struct module *module, uint64_t offset) {
    ARRAY_PUSH(&unwinder->frames, (struct stack_frame){.place = {module, offset}});
}

static struct unwind_frame innermost_frame(const uint64_t *registers) {
    return (struct unwind_frame){.at = {.ip = registers[ARCH_REGISTER_IP],
                                        .sp = registers[ARCH_REGISTER_SP],
                                        .bp = registers[ARCH_REGISTER_BP],
                                        .bx = registers[ARCH_REGISTER_BX]},
                                 .interrupted = true,
                                 .all_registers = registers};
}

// Returns the callers that the copy lacks, and whether the thread's entry was reached.
static struct unwound_stack add_user_frames(struct copy_unwinder *unwinder,
                                            const struct address_space *space,
                                            const struct stack_copy *copy) {
    struct frame_walk walk = {
        .space = space,
        .calls = unwinder->calls,
        .cache = &unwinder->cache,
        .stack = {copy->memory, copy->memory_size, copy->registers[ARCH_REGISTER_SP]},
        .frame = innermost_frame(copy->registers)};
    enum unwind_result result = UNWIND_STEPPED;
    while (result == UNWIND_STEPPED && unwinder->frames.count < MOST_FRAMES) {
        struct stack_frame frame;
        result = frame_walk_step(&walk, &frame);
        if (result == UNWIND_CUT && copy->lacks_frame_pointer && !walk.frame.at.bp &&
            frame_walk_guess_frame_pointer(&walk))
            result = frame_walk_step(&walk, &frame);
        if (frame.place.module)
            ARRAY_PUSH(&unwinder->frames, frame);
        if (!copy->is_native)
            return (struct unwound_stack){0};
    }
    uint32_t callers =
        walk.ran_out ? outer_frames_find(&unwinder->outer, &walk, copy->tid, copy->time) : 0;
    return (struct unwound_stack){callers, callers || result == UNWIND_COMPLETE};
}

struct unwound_stack copy_unwinder_run(struct copy_unwinder *unwinder,
                                       const struct address_space *space,
                                       const struct stack_copy *copy) {
    unwinder->frames.count = 0;
    for (size_t i = 0; i < copy->kernel_count; i++)
        add_frame(unwinder, unwinder->kernel, copy->kernel_addresses[i] - (i > 0));
    struct unwound_stack stack =
        copy->has_registers ? add_user_frames(unwinder, space, copy) : (struct unwound_stack){0};
    if (!unwinder->frames.count)
        add_frame(unwinder, unwinder->unmapped, 0);
    stack.id = (copy->is_sample ? stacks_intern_sample : stacks_intern)(
        unwinder->stacks, stack.id, unwinder->frames.items, unwinder->frames.count);
    return stack;
}

void copy_unwinder_forget(struct copy_unwinder *unwinder, uint32_t tid) {
    outer_frames_forget(&unwinder->outer, tid);
}
