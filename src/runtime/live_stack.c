#include "runtime/live_stack.h"

#include "runtime/live_modules.h"

enum {
    PAGE_BYTES = 4096,
    LARGEST_FRAME_BYTES = 8 << 20,
    UNKNOWN_FRAME_BYTES = 16 << 10, // what is made readable for a frame whose size no rule gives
    NEARBY_BYTES = 256 << 10,       // a stack pointer this far below the window is on the same stack
    HANDLER_FRAMES = 48,
};

// `ip` is a return address, which the word below `sp` holds for as long as the frame is a caller.
struct live_frame {
    uint64_t ip, sp;
};

// Memory that is known to be readable. Nothing else is read: a fiber's stack has no proper end, and
// hand-written code may describe its frames wrongly.
struct window {
    uint64_t low, high;
};

struct stack_memory {
    uint64_t user_sp; // of the call that is using all this, or 0
    struct window window;
    struct module_range last_module;
    uint32_t epoch;
    uint32_t depth; // of `previous`; 0 if it cannot be built on
    struct live_frame previous[WIRE_MAX_FRAMES]; // outermost first
    struct live_frame fresh[WIRE_MAX_FRAMES];    // innermost first
};

// One taking of a stack.
struct walk {
    struct window *window;
    const struct live_frame *previous;
    uint32_t kept; // of `previous`: at first all that may be, in the end all that is
    struct live_frame *fresh;
    uint32_t count, capacity;
    bool is_truncated, changed_stacks;
};

static uint64_t page_of(uint64_t address) {
    return address & ~(uint64_t)(PAGE_BYTES - 1);
}

// False if the window did not grow.
static bool widen_up_to(struct window *window, uint64_t end) {
    uint64_t before = window->high;
    while (window->high < end && os_is_readable((const void *)window->high))
        window->high += PAGE_BYTES;
    return window->high != before;
}

// False if that is on another stack, where the window has started over.
static bool bring_into(struct window *window, uint64_t sp) {
    if (sp - window->low < window->high - window->low)
        return true;
    struct window fresh = {page_of(sp), page_of(sp)};
    bool is_nearby = window->low - sp <= NEARBY_BYTES;
    widen_up_to(&fresh, is_nearby ? window->low : sp + 1);
    bool is_joined = is_nearby && fresh.high == window->low;
    *window = (struct window){fresh.low, is_joined ? window->high : fresh.high};
    return is_joined;
}

static struct unwind_bytes bytes_of(const struct window *window) {
    return (struct unwind_bytes){.data = (const void *)window->low, .size = window->high - window->low, .address = window->low};
}

static uint64_t end_of_frame(const struct unwind_frame *frame) {
    union unwind_rule rule = unwind_cache_get(&live_rules, unwind_frame_address(frame));
    uint64_t cfa = unwind_rule_is_plain(rule) ? unwind_plain_cfa(rule, &frame->at) : 0;
    return cfa - frame->at.sp <= LARGEST_FRAME_BYTES ? cfa : frame->at.sp + UNKNOWN_FRAME_BYTES;
}

__attribute__((noinline)) static bool step_slowly(struct walk *walk, struct unwind_frame *frame) {
    enum unwind_result result;
    do {
        struct unwinder unwinder = {bytes_of(walk->window), &live_rules, live_modules_locate, NULL};
        result = unwind_step_slowly(&unwinder, frame, unwind_frame_address(frame));
    } while (result == UNWIND_CUT && widen_up_to(walk->window, end_of_frame(frame)));
    if (result == UNWIND_STEPPED && frame->interrupted) {
        bring_into(walk->window, frame->at.sp);
        walk->changed_stacks = true;
    }
    return result == UNWIND_STEPPED && frame->at.ip;
}

// The common step, with the registers kept out of memory. False leaves them as they were.
static inline bool step_quickly(struct arch_registers *at, uint64_t high) {
    union unwind_rule rule = unwind_cache_get(&live_rules, at->ip - 1);
    uint64_t cfa = unwind_plain_cfa(rule, at);
    if (__builtin_expect(!unwind_rule_is_plain(rule) || cfa > high || cfa <= at->sp || cfa % 8, 0))
        return false;
    const uint64_t *top = (const uint64_t *)cfa;
    // Saved registers lie between the two stack pointers, unless the rule is wrong.
    if (__builtin_expect((cfa - at->sp) / 8 < (rule.bp_slot > rule.bx_slot ? rule.bp_slot : rule.bx_slot), 0))
        return false;
    uint64_t bp = top[-(int)(rule.bp_slot ? rule.bp_slot : 1)], bx = top[-(int)(rule.bx_slot ? rule.bx_slot : 1)];
    *at = (struct arch_registers){top[-1], cfa, rule.bp_slot ? bp : at->bp, rule.bx_slot ? bx : at->bx};
    return true;
}

// How many of the outermost frames cannot be vouched for: 0 if all of the first `count` still hold
// their return addresses. These loads do not depend on each other, as those of unwinding do.
static inline uint32_t doubtful_frames(const struct live_frame *frames, uint32_t count) {
    while (count && ((const uint64_t *)frames[count - 1].sp)[-1] == frames[count - 1].ip)
        count--;
    return count;
}

// Unwinds until it meets a frame of the previous stack whose callers are all still there. An `ip`
// that is no return address is kept one higher, so that the instruction is always the one before.
static inline void walk_stack(struct walk *walk, struct arch_registers at) {
    const struct live_frame *previous = walk->previous;
    uint32_t kept = walk->kept, count = 0;
    for (bool interrupted = false;;) {
        if (step_quickly(&at, walk->window->high)) {
            interrupted = false;
        } else {
            struct unwind_frame frame = {.at = at, .interrupted = interrupted};
            frame.at.ip -= interrupted;
            if (!step_slowly(walk, &frame))
                break;
            at = frame.at;
            at.ip += interrupted = frame.interrupted;
            kept = walk->changed_stacks ? 0 : kept;
        }
        while (kept && previous[kept - 1].sp < at.sp)
            kept--;
        if (kept && previous[kept - 1].sp == at.sp && previous[kept - 1].ip == at.ip) {
            uint32_t doubtful = doubtful_frames(previous, kept - 1);
            if (!doubtful && kept + count <= walk->capacity) {
                walk->kept = kept;
                walk->count = count;
                return;
            }
            kept = doubtful ? doubtful - 1 : 0;
        }
        if ((walk->is_truncated = count == walk->capacity))
            break;
        walk->fresh[count++] = (struct live_frame){at.ip, at.sp};
    }
    walk->kept = 0;
    walk->count = count;
}

static inline bool append_walk(struct writer *writer, enum wire_kind kind, struct fields *fields,
                               const struct walk *walk, uint32_t line, struct module_range *module) {
    uint32_t sent = walk->kept, left = walk->count + walk->is_truncated;
    for (;;) {
        struct fields piece, *out = left > PIECE_FIELDS ? &piece : fields;
        piece.count = 0;
        fields_add(out, wire_stack_label(line, sent));
        for (uint32_t room = PIECE_FIELDS; room && left; room--, sent++)
            fields_add(out, --left == walk->count ? WIRE_FRAMES_LEFT_OUT
                                                  : live_modules_frame(module, walk->fresh[left].ip - 1));
        if (out == fields)
            return append_fields(writer, kind, fields);
        if (!append_fields(writer, WIRE_STACK_PIECE, &piece))
            return false;
    }
}

// For a signal handler that finds the thread's memory in use, and for when there is none.
__attribute__((noinline)) static bool append_unaided(struct writer *writer, enum wire_kind kind, struct fields *fields,
                                                     struct arch_registers origin) {
    struct live_frame fresh[HANDLER_FRAMES];
    struct window window = {0};
    bring_into(&window, origin.sp);
    struct walk walk = {.window = &window, .fresh = fresh, .capacity = HANDLER_FRAMES};
    walk_stack(&walk, origin);
    return append_walk(writer, kind, fields, &walk, 1, &(struct module_range){0});
}

// A user further down the same stack was left by a longjmp, and will not be back.
static bool take_memory(struct stack_memory *memory, uint64_t sp) {
    uint64_t user_sp = __atomic_load_n(&memory->user_sp, __ATOMIC_RELAXED);
    if (user_sp && !(user_sp >= memory->window.low && user_sp <= sp && sp < memory->window.high))
        return false;
    __atomic_store_n(&memory->user_sp, sp, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    uint32_t epoch = __atomic_load_n(&live_modules_epoch, __ATOMIC_ACQUIRE);
    if (!bring_into(&memory->window, sp) || user_sp || epoch != memory->epoch) {
        memory->depth = 0;
        memory->last_module.size = 0;
        memory->epoch = epoch;
    }
    return true;
}

static void remember(struct stack_memory *memory, const struct walk *walk) {
    for (uint32_t i = 0; i < walk->count; i++)
        memory->previous[walk->kept + i] = walk->fresh[walk->count - 1 - i];
    memory->depth = walk->is_truncated || walk->changed_stacks ? 0 : walk->kept + walk->count;
}

bool live_stack_append(struct writer *writer, enum wire_kind kind, struct fields *fields,
                       const struct arch_registers *origin) {
    struct arch_registers at = origin ? *origin : arch_registers_here();
    at.ip++;
    if (!writer->stack)
        writer->stack = os_map_private(sizeof *writer->stack);
    struct stack_memory *memory = writer->stack;
    if (!memory || !take_memory(memory, at.sp))
        return append_unaided(writer, kind, fields, at);
    struct walk walk = {.window = &memory->window,
                        .previous = memory->previous,
                        .kept = memory->depth,
                        .fresh = memory->fresh,
                        .capacity = WIRE_MAX_FRAMES};
    walk_stack(&walk, at);
    remember(memory, &walk);
    bool is_appended = append_walk(writer, kind, fields, &walk, 0, &memory->last_module);
    if (!is_appended)
        memory->depth = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __atomic_store_n(&memory->user_sp, 0, __ATOMIC_RELAXED);
    return is_appended;
}

void live_stack_reset(struct writer *writer) {
    if (writer->stack) {
        writer->stack->user_sp = 0;
        writer->stack->window = (struct window){0};
    }
}
