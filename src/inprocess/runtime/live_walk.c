#include "runtime/live_walk.h"

#include "runtime/core.h"
#include "runtime/live_modules.h"
#include "runtime/live_step.h"

enum {
    PAGE_BYTES = 4096,
    LARGEST_FRAME_BYTES = 8 << 20,
    UNKNOWN_FRAME_BYTES = 16 << 10, // what is made readable for a frame whose size no rule gives
    NEARBY_BYTES = 256 << 10, // a stack pointer this far below the window is on the same stack
};

static uint64_t page_of(uint64_t address) {
    return address & ~(uint64_t)(PAGE_BYTES - 1);
}

// False if the window did not grow.
static bool widen_up_to(struct window *window, uint64_t end) {
    uint64_t before = window->high;
    if (before == os_stack_end(before - 1))
        return false;
    while (window->high < end && os_is_readable((const void *)window->high))
        window->high += PAGE_BYTES;
    return window->high != before;
}

bool window_bring_into(struct window *window, uint64_t sp) {
    if (window_holds(window, sp))
        return true;
    uint64_t end = os_stack_end(sp);
    if (end) {
        bool is_same = window->high == end;
        *window = (struct window){page_of(sp), end};
        return is_same;
    }
    struct window fresh = {page_of(sp), page_of(sp)};
    bool is_nearby = window->low - sp <= NEARBY_BYTES;
    widen_up_to(&fresh, is_nearby ? window->low : sp + 1);
    bool is_joined = is_nearby && fresh.high == window->low;
    *window = (struct window){fresh.low, is_joined ? window->high : fresh.high};
    return is_joined;
}

static struct unwind_bytes bytes_of(const struct window *window) {
    return (struct unwind_bytes){.data = (const void *)window->low,
                                 .size = window->high - window->low,
                                 .address = window->low};
}

static uint64_t end_of_frame(const struct unwind_frame *frame) {
    union unwind_rule rule = unwind_cache_get(&live_rules, unwind_frame_address(frame));
    uint64_t cfa = unwind_rule_is_plain(rule) ? unwind_plain_cfa(rule, &frame->at) : 0;
    return cfa - frame->at.sp <= LARGEST_FRAME_BYTES ? cfa : frame->at.sp + UNKNOWN_FRAME_BYTES;
}

enum step { STEPPED, ENDED, NEEDS_TABLES };

__attribute__((noinline)) static enum step step_slowly(struct walk *walk,
                                                       struct unwind_frame *frame) {
    uint64_t displaced = wire_landing_return(&core_recording()->memory->calls, frame->at.ip);
    if (displaced) {
        frame->at.ip = displaced;
        frame->interrupted = false;
        return STEPPED;
    }
    if (OS_HAS_SIDE_STACKS && !walk->is_aside) {
        union unwind_rule rule = unwind_cache_get(&live_rules, unwind_frame_address(frame));
        return rule.kind == UNWIND_RULE_OUTERMOST ? ENDED : NEEDS_TABLES;
    }
    enum unwind_result result;
    do {
        result = live_step(bytes_of(walk->window), frame);
    } while (result == UNWIND_CUT && widen_up_to(walk->window, end_of_frame(frame)));
    if (result == UNWIND_STEPPED && frame->interrupted) {
        window_bring_into(walk->window, frame->at.sp);
        walk->changed_stacks = true;
    }
    return result == UNWIND_STEPPED && frame->at.ip ? STEPPED : ENDED;
}

struct walk_job {
    struct walk *walk;
    const struct arch_registers *origin;
};

static void walk_again(void *context) {
    const struct walk_job *job = context;
    job->walk->is_aside = true;
    walk_stack(job->walk, job->origin);
}

__attribute__((noinline)) static void walk_aside(struct walk *walk,
                                                 const struct arch_registers *origin) {
    os_run_aside(walk_again, &(struct walk_job){walk, origin});
}

// The common step, with the registers kept out of memory. False leaves them as they were.
static inline bool step_quickly(struct arch_registers *at, uint64_t high, uint64_t *ip_saved_at) {
    union unwind_rule rule = unwind_cache_get(&live_rules, at->ip - 1);
    uint64_t cfa = unwind_plain_cfa(rule, at);
    if (__builtin_expect(!unwind_rule_is_plain(rule) || cfa > high || cfa <= at->sp || cfa % 8, 0))
        return false;
    const uint64_t *top = (const uint64_t *)cfa;
    // Saved registers lie between the two stack pointers, unless the rule is wrong.
    if (__builtin_expect(
            (cfa - at->sp) / 8 < (rule.bp_slot > rule.bx_slot ? rule.bp_slot : rule.bx_slot), 0))
        return false;
    uint64_t bp = top[-(int)(rule.bp_slot ? rule.bp_slot : 1)],
             bx = top[-(int)(rule.bx_slot ? rule.bx_slot : 1)];
    const uint64_t *ip = top - unwind_return_slot(rule);
    *ip_saved_at = (uintptr_t)ip;
    *at = (struct arch_registers){arch_return_address(*ip), cfa, rule.bp_slot ? bp : at->bp,
                                  rule.bx_slot ? bx : at->bx};
    return true;
}

// How many of the outermost frames still have their return addresses in place. If the walk arrives
// at one of those, the rest is known. These loads do not wait for each other, as unwinding's do.
static inline uint32_t intact_frames(const struct live_frame *frames, uint32_t count) {
    uint32_t intact = 0;
    while (intact < count &&
           arch_return_address(((const uint64_t *)frames[intact].sp)[-1]) == frames[intact].ip)
        intact++;
    return intact;
}

// With a link register, the place of a return address gives the stack pointer only together with
// the function that saved it. `fresh` and the frame before `kept` are the two that seem the same.
static inline bool has_same_callee(const struct walk *walk, const struct live_frame *fresh,
                                   uint32_t kept) {
    return !ARCH_HAS_LINK_REGISTER ||
           (fresh > walk->fresh && kept < walk->kept && walk->previous[kept].ip == fresh[-1].ip);
}

void walk_stack(struct walk *walk, const struct arch_registers *origin) {
    const struct live_frame *previous = walk->previous;
    struct live_frame *fresh = walk->fresh, *const full = fresh + walk->capacity;
    uint32_t kept = intact_frames(previous, walk->kept);
    uint64_t high = walk->window->high, meeting_sp = kept ? previous[kept - 1].sp : UINT64_MAX;
    struct arch_registers at = {origin->ip + 1, origin->sp, origin->bp, origin->bx};
    uint64_t ip_saved_at = 0;
    for (const struct live_frame *interrupted = full + 1;; fresh++) {
        if (!step_quickly(&at, high, &ip_saved_at)) {
            struct unwind_frame frame = {.at = at, .interrupted = interrupted == fresh};
            // The link register is given only for code that was interrupted.
            frame.interrupted |= ARCH_HAS_LINK_REGISTER && fresh == walk->fresh && origin->bx;
            frame.at.ip -= frame.interrupted;
            enum step step = step_slowly(walk, &frame);
            if (step == NEEDS_TABLES) {
                walk_aside(walk, origin);
                return;
            }
            if (step == ENDED)
                break;
            at = frame.at;
            ip_saved_at = frame.ip_saved_at;
            at.ip += frame.interrupted;
            interrupted = frame.interrupted ? fresh + 1 : interrupted;
            high = walk->window->high;
            meeting_sp = walk->changed_stacks ? UINT64_MAX : meeting_sp;
        }
        uint64_t sp =
            ARCH_HAS_LINK_REGISTER && ip_saved_at - walk->window->low < high - walk->window->low
                ? ip_saved_at + sizeof sp
                : at.sp;
        if (sp >= meeting_sp) {
            while (kept && previous[kept - 1].sp < sp)
                kept--;
            if (kept && previous[kept - 1].sp == sp && previous[kept - 1].ip == at.ip &&
                kept <= full - fresh && has_same_callee(walk, fresh, kept)) {
                walk->kept = kept;
                walk->count = (uint32_t)(fresh - walk->fresh);
                return;
            }
            meeting_sp = kept ? previous[kept - 1].sp : UINT64_MAX;
        }
        if (fresh == full) {
            walk->is_truncated = true;
            break;
        }
        fresh->ip = at.ip;
        fresh->sp = sp;
    }
    walk->kept = 0;
    walk->count = (uint32_t)(fresh - walk->fresh);
}
