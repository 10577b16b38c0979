// The frame pointer may be that of such code, or still that of a caller, which following it would
// skip. So the words above the stack pointer are searched for a return address first. Earlier calls
// leave such words behind too: one counts only if the call instructions bear it out.
#include "unwind/undescribed.h"

#include "call_sites.h"

enum {
    WORD = sizeof(uint64_t),
    MOST_SEARCHED_WORDS = 512,
    MOST_CHECKED_FRAMES = 16,
    CONVINCING_FRAMES = 3,
    LOWEST_CODE = 1 << 16,
    LARGEST_FRAME_BYTES = 8 << 20,
};

// A return address into a function that has call frame information.
struct call {
    struct unwind_place place;
    uint64_t caller; // the start of that function
    uint64_t target; // 0 if it went through a pointer or a stub
};

struct search {
    const struct unwinder *unwinder;
    const struct unwind_frame *frame;
    struct unwind_place place;
    bool has_table;  // generated code has none
    uint64_t bp_cfa; // the end of the frame that the frame pointer marks, or 0 if it marks none
};

// One that is LIVE may still be that of a caller further out.
enum verdict { STALE, POSSIBLE, LIVE, DIRECT };

static bool read_code(const struct unwind_table *table, uint64_t address, uint8_t *code,
                      size_t size) {
    return table->read_code && table->read_code(table->code_source, address, code, size);
}

static bool find_call(const struct unwinder *unwinder, uint64_t address, struct call *call) {
    const struct unwind_table *table = &call->place.table;
    struct unwind_function function;
    if (address < LOWEST_CODE || address - unwinder->stack.address < unwinder->stack.size ||
        !unwinder->locate(unwinder->context, address - 1, &call->place) ||
        !unwind_table_find(table, call->place.address, &function))
        return false;
    call->caller = function.start;
    call->target = 0;
    if (function.is_signal_frame) // the kernel calls a handler, as if through a pointer
        return true;
    uint64_t end = call->place.address + 1;
    uint8_t code[ARCH_CALL_BYTES], stub[ARCH_STUB_BYTES];
    if (!read_code(table, end - sizeof code, code, sizeof code))
        return false;
    struct arch_call_site site = arch_call_before(code, end);
    if (site.target && read_code(table, site.target, stub, sizeof stub) && !arch_is_stub(stub))
        call->target = site.target;
    return site.is_call;
}

static bool is_same_module(const struct unwind_place *a, const struct unwind_place *b) {
    return a->table.frames.data == b->table.frames.data;
}

// Whether it leads into the stretch of undescribed code that the frame is in.
static bool calls_here(const struct search *search, const struct call *call) {
    const struct unwind_table *table = &search->place.table;
    struct unwind_function function;
    return search->has_table && call->target && is_same_module(&call->place, &search->place) &&
           !unwind_table_find(table, call->target, &function) &&
           unwind_table_gap_start(table, call->target) ==
               unwind_table_gap_start(table, search->place.address);
}

// Unwinds from the return address at `slot` until it is past all that could be the frame's own
// memory. The word there is a live return address, and its call must lead to where the walk was.
static enum verdict check(const struct search *search, uint64_t slot, struct call call) {
    struct unwind_frame frame = {.at = search->frame->at};
    frame.at.sp = slot + WORD;
    for (int i = 0; i < MOST_CHECKED_FRAMES; i++) {
        union unwind_rule rule = unwind_rule_at(&call.place);
        if (!unwind_rule_is_plain(rule))
            break;
        struct call outer;
        if (unwind_apply_plain(rule, &search->unwinder->stack, &frame) != UNWIND_STEPPED ||
            !find_call(search->unwinder, frame.at.ip, &outer))
            return STALE;
        if (frame.at.sp >= search->bp_cfa)
            return outer.target == call.caller && is_same_module(&outer.place, &call.place)
                       ? LIVE
                       : POSSIBLE;
        call = outer;
    }
    return POSSIBLE;
}

static enum verdict judge(const struct search *search, uint64_t slot, uint64_t word) {
    struct call call;
    if (!find_call(search->unwinder, word, &call))
        return STALE;
    bool is_frameless = search->frame->interrupted && slot == search->frame->at.sp;
    if (is_frameless || calls_here(search, &call))
        return DIRECT;
    if (!call.target)
        return check(search, slot, call);
    // It called another function, which may have jumped here.
    return search->bp_cfa && check(search, slot, call) == LIVE ? LIVE : STALE;
}

static enum unwind_result step_by_frame_pointer(const struct search *search,
                                                struct unwind_frame *frame) {
    union unwind_rule rule = {.kind = UNWIND_RULE_FROM_BP, .bp_slot = 2, .cfa_words = 2};
    return search->bp_cfa ? unwind_apply_plain(rule, &search->unwinder->stack, frame) : UNWIND_CUT;
}

// Generated code that calls, and code among its like, keeps a frame pointer or cannot be unwound.
static bool owns_frame_pointer(const struct search *search) {
    uint64_t address;
    struct call call;
    bool calls = !search->frame->interrupted;
    if (calls && !search->has_table)
        return true;
    if (!search->bp_cfa || !unwind_read(&search->unwinder->stack, search->bp_cfa - WORD, &address))
        return false;
    return find_call(search->unwinder, address, &call) ? calls_here(search, &call) : calls;
}

static enum unwind_result step_by_search(const struct search *search, struct unwind_frame *frame) {
    uint64_t sp = frame->at.sp, end = sp + MOST_SEARCHED_WORDS * WORD, word;
    end = search->bp_cfa && search->bp_cfa - WORD < end ? search->bp_cfa - WORD : end;
    bool is_in_doubt = false;
    for (uint64_t slot = sp; slot < end && unwind_read(&search->unwinder->stack, slot, &word);
         slot += WORD) {
        enum verdict verdict = judge(search, slot, word);
        union unwind_rule rule = {.kind = UNWIND_RULE_FROM_SP, .cfa_words = (slot - sp) / WORD + 1};
        if (verdict == DIRECT || (verdict == LIVE && !is_in_doubt))
            return unwind_apply_plain(rule, &search->unwinder->stack, frame);
        is_in_doubt |= verdict == POSSIBLE && search->has_table;
    }
    return is_in_doubt ? UNWIND_CUT : step_by_frame_pointer(search, frame);
}

// Whether the word at `slot` is a return address, and so are the next few that it leads to.
static bool leads_on(const struct search *search, uint64_t slot, bool must_be_indirect) {
    struct unwind_frame frame = {.at = search->frame->at};
    struct call call;
    frame.at.sp = slot + WORD;
    if (!unwind_read(&search->unwinder->stack, slot, &frame.at.ip))
        return false;
    for (int i = 0; find_call(search->unwinder, frame.at.ip, &call); i++) {
        if (!i && must_be_indirect && call.target)
            return false;
        union unwind_rule rule = unwind_rule_at(&call.place);
        // Generated code may have put anything in the other registers.
        if (i == CONVINCING_FRAMES || rule.kind != UNWIND_RULE_FROM_SP)
            return true;
        if (unwind_apply_plain(rule, &search->unwinder->stack, &frame) != UNWIND_STEPPED)
            return false;
        if (i && must_be_indirect)
            return frame.at.ip >= LOWEST_CODE;
    }
    return false;
}

static bool frame_pointer_leads_on(const struct search *search) {
    const struct unwind_bytes *stack = &search->unwinder->stack;
    uint64_t address = UINT64_C(1) << (ARCH_ADDRESS_BITS - 1); // if it lies beyond the copy
    unwind_read(stack, search->bp_cfa - WORD, &address);
    return search->bp_cfa && address >= LOWEST_CODE && !(address >> ARCH_ADDRESS_BITS) &&
           address - stack->address >= stack->size;
}

// Not all generated code keeps a frame pointer. A trampoline only aligns the stack and calls on,
// and LuaJIT's traces run inside the frame of its interpreter. False if this is no such code.
static bool step_without_frame_pointer(const struct search *search, struct unwind_frame *frame) {
    uint64_t sp = frame->at.sp, slot = sp + WORD, end = sp + MOST_SEARCHED_WORDS * WORD;
    if (frame->interrupted || search->bp_cfa == slot + WORD || !leads_on(search, slot, true)) {
        if (frame_pointer_leads_on(search))
            return false;
        for (slot = sp; slot < end && !leads_on(search, slot, false);)
            slot += WORD;
    }
    union unwind_rule rule = {.kind = UNWIND_RULE_FROM_SP, .cfa_words = (slot - sp) / WORD + 1};
    return slot < end &&
           unwind_apply_plain(rule, &search->unwinder->stack, frame) == UNWIND_STEPPED;
}

bool unwind_is_fiber_entry(const struct unwind_place *place) {
    struct unwind_function function;
    uint8_t code[ARCH_CALL_BYTES];
    uint64_t start = place->address + 1;
    return unwind_table_find(&place->table, start, &function) && function.start == start &&
           read_code(&place->table, start - sizeof code, code, sizeof code) &&
           !arch_call_before(code, start).is_call;
}

// Where the frame pointer does not give the caller's stack pointer, only the kernel's frame for a
// signal and a stub with no frame can be left.
static enum unwind_result step_by_link_register(const struct unwind_bytes *stack,
                                                struct unwind_frame *frame) {
    struct unwind_frame caller = {.at = frame->at};
    uint64_t offset = frame->at.sp - stack->address;
    caller.interrupted =
        offset < stack->size &&
        arch_read_signal_frame(stack->data + offset, stack->size - offset, &caller.at);
    if (!caller.interrupted && !frame->interrupted)
        return UNWIND_CUT;
    caller.at.ip = caller.interrupted ? caller.at.ip : arch_return_address(frame->at.bx);
    *frame = caller;
    return UNWIND_STEPPED;
}

enum unwind_result unwind_step_undescribed(const struct unwinder *unwinder,
                                           struct unwind_frame *frame) {
    if (ARCH_HAS_LINK_REGISTER)
        return step_by_link_register(&unwinder->stack, frame);
    struct search search = {.unwinder = unwinder, .frame = frame};
    search.has_table =
        unwinder->locate(unwinder->context, unwind_frame_address(frame), &search.place) &&
        search.place.table.frames.data;
    if (search.has_table && !frame->interrupted && unwind_is_fiber_entry(&search.place))
        return UNWIND_COMPLETE;
    uint64_t bp = frame->at.bp;
    if (bp >= frame->at.sp && bp % WORD == 0 && bp - frame->at.sp < LARGEST_FRAME_BYTES)
        search.bp_cfa = bp + 2 * WORD;
    if (!search.has_table && step_without_frame_pointer(&search, frame))
        return UNWIND_STEPPED;
    return owns_frame_pointer(&search) ? step_by_frame_pointer(&search, frame)
                                       : step_by_search(&search, frame);
}

bool unwind_call_may_lead_to(const struct unwinder *unwinder, uint64_t return_address,
                             uint64_t callee) {
    struct call call;
    struct unwind_place place;
    struct unwind_function function;
    return find_call(unwinder, return_address, &call) &&
           (!call.target || (unwinder->locate(unwinder->context, callee, &place) &&
                             unwind_table_find(&place.table, place.address, &function) &&
                             is_same_module(&place, &call.place) && function.start == call.target));
}
