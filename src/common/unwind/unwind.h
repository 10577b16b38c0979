// Steps from a frame to its caller, on a live stack or on a copy of one.
//
// It allocates nothing, takes no lock and makes no system call, so it may run inside malloc or a
// signal handler. It reads only the stack and the tables that it is given, whatever they hold.
#pragma once

#include "unwind/eh_frame.h"
#include "unwind/frame.h"
#include "unwind/rule.h"

// Where a code address is, in the terms of its module's table.
struct unwind_place {
    struct unwind_table table;
    uint64_t address;
};

struct unwinder {
    struct unwind_bytes stack; // of a live stack, `data` and `address` are the same
    struct unwind_cache *cache;
    // False if no module has that address. Called only where a cached rule is not enough.
    bool (*locate)(void *context, uint64_t address, struct unwind_place *place);
    void *context;
};

enum unwind_result {
    UNWIND_STEPPED,  // the frame is now its caller
    UNWIND_COMPLETE, // it is the thread's entry
    UNWIND_CUT,      // its caller cannot be found
};

// Whether the code there is a thread's entry.
bool unwind_is_outermost(const struct unwind_place *place);

enum unwind_result unwind_step_slowly(const struct unwinder *unwinder, struct unwind_frame *frame,
                                      uint64_t key);

static inline bool unwind_rule_is_plain(union unwind_rule rule) {
    return rule.kind >= UNWIND_RULE_FROM_SP && rule.kind <= UNWIND_RULE_FROM_BX;
}

static inline uint64_t unwind_plain_cfa(union unwind_rule rule, const struct arch_registers *at) {
    uint64_t base = rule.kind == UNWIND_RULE_FROM_SP   ? at->sp
                    : rule.kind == UNWIND_RULE_FROM_BP ? at->bp
                                                       : at->bx;
    return base + rule.cfa_words * sizeof base;
}

static inline enum unwind_result unwind_apply_plain(union unwind_rule rule,
                                                    const struct unwind_bytes *stack,
                                                    struct unwind_frame *frame) {
    struct arch_registers *at = &frame->at;
    uint64_t cfa = unwind_plain_cfa(rule, at);
    frame->ip_saved_at = cfa - unwind_return_slot(rule) * sizeof cfa;
    if (cfa <= at->sp || !unwind_read(stack, frame->ip_saved_at, &at->ip))
        return UNWIND_CUT;
    at->ip = arch_return_address(at->ip);
    // In an epilogue the rule still names slots that were popped. A copy of the stack lacks them,
    // and the register already has the right value.
    if (rule.bp_slot)
        unwind_read(stack, cfa - rule.bp_slot * sizeof cfa, &at->bp);
    if (rule.bx_slot)
        unwind_read(stack, cfa - rule.bx_slot * sizeof cfa, &at->bx);
    at->sp = cfa;
    frame->interrupted = false;
    frame->all_registers = NULL;
    return UNWIND_STEPPED;
}

// `key` stands for the frame's instruction in the cache: within one process that is simply
// unwind_frame_address(). A caller that comes out `interrupted` was reached through a signal
// frame. Those may lead anywhere, also in a circle, so bound the number of steps.
static inline enum unwind_result unwind_step(const struct unwinder *unwinder,
                                             struct unwind_frame *frame, uint64_t key) {
    union unwind_rule rule = unwind_cache_get(unwinder->cache, key);
    if (__builtin_expect(unwind_rule_is_plain(rule), 1))
        return unwind_apply_plain(rule, &unwinder->stack, frame);
    return unwind_step_slowly(unwinder, frame, key);
}
