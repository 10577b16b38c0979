#include "unwind/unwind.h"

#include "unwind/cfi_expression.h"
#include "unwind/undescribed.h"

enum {
    WORD = sizeof(uint64_t),
    // The dynamic loader's entry code has no call frame information, and is no longer than this.
    ENTRY_CODE_BYTES = 96,
};

// What a module's table says of one address.
struct description {
    struct unwind_place place;
    struct cfi_row row;
    bool is_signal_frame;
};

static union unwind_rule rule_of_kind(enum unwind_rule_kind kind) {
    union unwind_rule rule = {.bits = 0};
    rule.kind = kind;
    return rule;
}

// `bytes` in words, or -1 if that many bits cannot hold it.
static int32_t words_within(int64_t bytes, unsigned bits) {
    return bytes >= 0 && bytes % WORD == 0 && bytes / WORD < 1 << bits ? bytes / WORD : -1;
}

static int32_t slot_of(struct cfi_value saved) {
    if (saved.kind == CFI_UNCHANGED)
        return 0;
    bool below_cfa = saved.kind == CFI_AT_CFA && saved.number < 0;
    return below_cfa ? words_within(-(int64_t)saved.number, UNWIND_SLOT_BITS) : -1;
}

static enum unwind_rule_kind kind_of(struct cfi_value cfa) {
    if (cfa.kind != CFI_IS_REGISTER)
        return UNWIND_RULE_ELABORATE;
    return cfa.base == ARCH_REGISTER_SP   ? UNWIND_RULE_FROM_SP
           : cfa.base == ARCH_REGISTER_BP ? UNWIND_RULE_FROM_BP
           : cfa.base == ARCH_REGISTER_BX ? UNWIND_RULE_FROM_BX
                                          : UNWIND_RULE_ELABORATE;
}

static union unwind_rule reduce(const struct description *description) {
    const struct cfi_row *row = &description->row;
    if (row->saved[CFI_IP].kind == CFI_UNDEFINED)
        return rule_of_kind(UNWIND_RULE_OUTERMOST);
    int32_t cfa_words = words_within(row->cfa.number, UNWIND_CFA_BITS);
    int32_t bp_slot = slot_of(row->saved[CFI_BP]), ip_slot = slot_of(row->saved[CFI_IP]);
    int32_t bx_slot = ARCH_HAS_LINK_REGISTER ? ip_slot : slot_of(row->saved[CFI_BX]);
    if (description->is_signal_frame || cfa_words < 0 || bp_slot < 0 || bx_slot < 0 ||
        (ARCH_HAS_LINK_REGISTER ? !ip_slot : ip_slot != 1) ||
        row->saved[CFI_SP].kind != CFI_UNCHANGED)
        return rule_of_kind(UNWIND_RULE_ELABORATE);
    union unwind_rule rule = rule_of_kind(kind_of(row->cfa));
    rule.cfa_words = cfa_words;
    rule.bp_slot = bp_slot;
    rule.bx_slot = bx_slot;
    return rule;
}

static bool is_entry_code(const struct unwind_place *place) {
    return place->table.entry_point && place->address - place->table.entry_point < ENTRY_CODE_BYTES;
}

static union unwind_rule describe(struct description *description) {
    const struct unwind_place *place = &description->place;
    union unwind_rule own = place->table.find_rule
                                ? place->table.find_rule(place->table.rule_source, place->address)
                                : rule_of_kind(UNWIND_RULE_UNKNOWN);
    if (own.kind != UNWIND_RULE_UNKNOWN)
        return own;
    struct unwind_function function;
    if (!unwind_table_find(&place->table, place->address, &function))
        return rule_of_kind(is_entry_code(place) ? UNWIND_RULE_OUTERMOST : UNWIND_RULE_UNDESCRIBED);
    if (!cfi_row_at(&function, place->address, &description->row))
        return rule_of_kind(UNWIND_RULE_UNDESCRIBED);
    description->is_signal_frame = function.is_signal_frame;
    return reduce(description);
}

union unwind_rule unwind_rule_at(const struct unwind_place *place) {
    struct description description = {.place = *place};
    return describe(&description);
}

bool unwind_is_outermost(const struct unwind_place *place) {
    return unwind_rule_at(place).kind == UNWIND_RULE_OUTERMOST;
}

static enum unwind_result apply_row(const struct unwinder *unwinder,
                                    const struct description *description,
                                    struct unwind_frame *frame) {
    const struct cfi_row *row = &description->row;
    struct cfi_context context = {frame, &unwinder->stack, &description->place.table.frames};
    struct arch_registers caller = frame->at;
    uint64_t cfa = 0;
    struct cfi_value saved_ip = row->saved[CFI_IP];
    bool is_linked = ARCH_HAS_LINK_REGISTER && frame->interrupted;
    if ((saved_ip.kind == CFI_UNCHANGED && !is_linked) ||
        !cfi_evaluate(&context, row->cfa, 0, &cfa))
        return UNWIND_CUT;
    caller.sp = cfa;
    caller.ip = is_linked ? caller.bx : caller.ip;
    if (!cfi_evaluate(&context, saved_ip, cfa, &caller.ip) ||
        !cfi_evaluate(&context, row->saved[CFI_SP], cfa, &caller.sp))
        return UNWIND_CUT;
    // Few callers need these two, so the walk goes on without them.
    cfi_evaluate(&context, row->saved[CFI_BP], cfa, &caller.bp);
    cfi_evaluate(&context, row->saved[CFI_BX], cfa, &caller.bx);
    // A handler may have its own stack, and interrupted code may have no frame at that moment.
    if (caller.sp <= frame->at.sp && !description->is_signal_frame && !frame->interrupted)
        return UNWIND_CUT;
    caller.ip = arch_return_address(caller.ip);
    *frame = (struct unwind_frame){
        .at = caller,
        .interrupted = description->is_signal_frame,
        .ip_saved_at = saved_ip.kind == CFI_AT_CFA ? cfa + (uint64_t)saved_ip.number : 0};
    return UNWIND_STEPPED;
}

enum unwind_result unwind_step_slowly(const struct unwinder *unwinder, struct unwind_frame *frame,
                                      uint64_t key) {
    union unwind_rule rule = unwind_cache_get(unwinder->cache, key);
    if (rule.kind == UNWIND_RULE_UNKNOWN || rule.kind == UNWIND_RULE_ELABORATE) {
        struct description description;
        // Not cached: a module may yet be loaded there.
        if (!unwinder->locate(unwinder->context, unwind_frame_address(frame), &description.place))
            return unwind_step_undescribed(unwinder, frame);
        rule = describe(&description);
        unwind_cache_put(unwinder->cache, key, rule);
        if (rule.kind == UNWIND_RULE_ELABORATE)
            return apply_row(unwinder, &description, frame);
    }
    if (unwind_rule_is_plain(rule))
        return unwind_apply_plain(rule, &unwinder->stack, frame);
    return rule.kind == UNWIND_RULE_OUTERMOST ? UNWIND_COMPLETE
                                              : unwind_step_undescribed(unwinder, frame);
}
