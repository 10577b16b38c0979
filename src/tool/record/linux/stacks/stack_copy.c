#include "record/linux/stacks/stack_copy.h"

#include "base/memory.h"
#include "os/host.h"
#include "record/linux/perf/settings.h"
#include "record/linux/stacks/held_elf.h"
#include "record/linux/stacks/outer_frames.h"

enum { MOST_FRAMES = 8192 }; // more than a copy holds; signal frames may lead in a circle

struct copy_unwinder {
    struct stacks *stacks;
    const struct wire_calls *calls;
    struct module *kernel, *unmapped;
    ARRAY(struct stack_frame) frames;
    int64_t clock_offset_ns;
    struct outer_frames outer;
    struct unwind_cache cache;
};

struct copy_unwinder *copy_unwinder_create(struct stacks *stacks, const struct wire_calls *calls) {
    struct copy_unwinder *unwinder = memory_zeroed(1, sizeof *unwinder);
    unwinder->stacks = unwinder->outer.stacks = stacks;
    unwinder->calls = calls;
    unwinder->clock_offset_ns = perf_clock_offset_ns();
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

// Only the calls by which the recorder loads its hooks return to the unused rest of a module's last
// page of code: see place_code().
static bool lies_past_code(const struct stack_frame *frame) {
    const struct module *module = frame->place.module;
    const struct module_file *file = module->kind == MODULE_FILE ? module_file(module) : NULL;
    if (!file)
        return false;
    ARRAY_EACH (segment, &((const struct held_elf *)file)->file->segments) {
        uint64_t end = segment->p_vaddr + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            frame->place.offset - end < -end % host_page_bytes())
            return true;
    }
    return false;
}

// weft's signal handler and its side stacks have no callers in the copy. After a signal come the
// frame that has delivered it and the one that it has interrupted.
static bool ends_in_own_work(const struct copy_unwinder *unwinder, bool has_left_stack) {
    size_t count = unwinder->frames.count, skipped = has_left_stack ? 2 : 0;
    while (count && skipped && !unwinder->frames.items[--count].delivers_signal)
        skipped--;
    return count && (unwinder->frames.items[count - 1].place.module->kind == MODULE_WEFT ||
                     lies_past_code(&unwinder->frames.items[count - 1]));
}

static struct unwound_stack charge_to_weft(struct copy_unwinder *unwinder,
                                           const struct stack_copy *copy) {
    unwinder->frames.count = copy->kernel_count;
    return (struct unwound_stack){stacks_add_label(unwinder->stacks, 0, MODULE_OWN_COST), true};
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
        .frame = frame_walk_innermost(copy->registers)};
    int64_t time_ns = (int64_t)copy->time + unwinder->clock_offset_ns;
    enum unwind_result result = UNWIND_STEPPED;
    while (result == UNWIND_STEPPED && unwinder->frames.count < MOST_FRAMES) {
        struct stack_frame frame;
        result = frame_walk_step(&walk, &frame);
        if (result == UNWIND_CUT && copy->lacks_frame_pointer && !walk.frame.at.bp &&
            frame_walk_guess_frame_pointer(&walk))
            result = frame_walk_step(&walk, &frame);
        if (frame.place.module && frame.place.module->generated &&
            modules_is_own_code(stacks_modules(unwinder->stacks), frame.place.offset))
            return charge_to_weft(unwinder, copy);
        if (frame.place.module && frame.place.module->generated)
            frame.place.offset =
                generated_code_offset(frame.place.module->generated, frame.place.offset, time_ns);
        if (frame.place.module)
            ARRAY_PUSH(&unwinder->frames, frame);
        if (!copy->is_native)
            return (struct unwound_stack){0};
    }
    // A handler on a signal stack has reached its own entry. What it has interrupted lies
    // elsewhere, and may still be there to be read.
    bool has_left_stack =
        walk.frame.interrupted && walk.frame.at.sp - walk.stack.address > walk.stack.size;
    if (result != UNWIND_COMPLETE && ends_in_own_work(unwinder, has_left_stack))
        return charge_to_weft(unwinder, copy);
    uint32_t callers =
        walk.ran_out ? outer_frames_find(&unwinder->outer, &walk, copy->tid, copy->time) : 0;
    return (struct unwound_stack){callers, callers || has_left_stack || result == UNWIND_COMPLETE};
}

struct unwound_stack copy_unwinder_run(struct copy_unwinder *unwinder,
                                       const struct address_space *space,
                                       const struct stack_copy *copy) {
    unwinder->frames.count = 0;
    for (size_t i = 0; i < copy->kernel_count; i++)
        add_frame(unwinder, unwinder->kernel, copy->kernel_addresses[i] - (i > 0));
    struct unwound_stack stack =
        copy->has_registers ? add_user_frames(unwinder, space, copy) : (struct unwound_stack){0};
    if (!unwinder->frames.count && !stack.id)
        add_frame(unwinder, unwinder->unmapped, 0);
    stack.id = stacks_intern_with_hooks(unwinder->stacks, stack.id, unwinder->frames.items,
                                        unwinder->frames.count);
    return stack;
}

void copy_unwinder_forget(struct copy_unwinder *unwinder, uint32_t tid) {
    outer_frames_forget(&unwinder->outer, tid);
}
