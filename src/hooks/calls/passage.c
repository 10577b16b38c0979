// What every hooked call passes through. The vector registers still hold the program's values, so
// this file is compiled not to use them, and reaches all other code through arch_keeping_vectors().
#include "hooks/calls/gl.h"
#include "hooks/calls/packing.h"
#include "hooks/calls/patching.h"
#include "hooks/calls/slow_passage.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

enum {
    MOST_PROBES = 128,
    QUICK_TEXT_BYTES = 16 * WIRE_FIELD_BYTES,
    NEARBY_BYTES = 1 << 20,
    PREFETCH_WORDS = 64
};

_Static_assert(sizeof(struct call_site) == ARCH_LANDING_BYTES, "the landings count on it");
_Static_assert((int)WIRE_LANDING_BYTES == ARCH_LANDING_BYTES &&
                   ARCH_LANDINGS + ARCH_TAIL_LANDINGS <= 1 << WIRE_LANDING_BITS,
               "the landings of one process have an entry each");
struct call_site calls_sites[ARCH_LANDINGS + ARCH_TAIL_LANDINGS];

// 0 if there is none left. A site never changes once it has its hook.
static inline uint64_t find_landing(uint64_t return_address, struct hook *hook, bool is_tail_call) {
    uint64_t first = is_tail_call ? ARCH_LANDINGS : 0;
    uint64_t mask = (is_tail_call ? ARCH_TAIL_LANDINGS : ARCH_LANDINGS) - 1;
    uint64_t hash = (return_address ^ (uintptr_t)hook << 20) * UINT64_C(0x9e3779b97f4a7c15) >> 44;
    for (uint64_t probe = 0; probe < MOST_PROBES; probe++) {
        uint64_t index = first + ((hash + probe) & mask);
        struct call_site *site = &calls_sites[index];
        uint64_t seen = __atomic_load_n(&site->return_address, __ATOMIC_RELAXED);
        if (!LIKELY(seen) &&
            __atomic_compare_exchange_n(&site->return_address, &seen, return_address, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            __atomic_store_n(&site->hook, hook, __ATOMIC_RELAXED);
            seen = return_address;
        }
        if (LIKELY(seen == return_address &&
                   __atomic_load_n(&site->hook, __ATOMIC_RELAXED) == hook))
            return (uintptr_t)arch_landings + index * ARCH_LANDING_BYTES;
    }
    return 0;
}

static inline void publish_landing(uint64_t landing, uint64_t return_address) {
    uint64_t *entry = &calls.services.shared->landings[wire_landing_index(landing)];
    uint64_t wanted = wire_landing_entry(landing, return_address);
    if (!LIKELY(__atomic_load_n(entry, __ATOMIC_RELAXED) == wanted))
        __atomic_store_n(entry, wanted, __ATOMIC_RELAXED);
}

// False if the core has to do it. `text` has 8 readable bytes past its end.
__attribute__((always_inline)) static inline bool
append_quickly(enum wire_kind kind, uint64_t value, const uint8_t *text, size_t length) {
    struct fast_writer *writer = LIKELY(calls.services.writer_offset)
                                     ? arch_thread_word(calls.services.writer_offset)
                                     : NULL;
    if (!LIKELY(writer) || length > QUICK_TEXT_BYTES)
        return false;
    uint64_t *memory = writer->memory, blank = __atomic_load_n(&writer->next, __ATOMIC_RELAXED);
    uint32_t fields = length ? 2 + (length + WIRE_FIELD_BYTES - 1) / WIRE_FIELD_BYTES : 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    bool is_committed =
        blank && commit_word(memory, blank, wire_stamp(wire_head(kind, fields), arch_ticks())) &&
        commit_word(memory, blank += WIRE_BLANK_STEP, wire_field(value)) &&
        (!length ||
         commit_word(memory, blank += WIRE_BLANK_STEP, wire_field(wire_text_label(0, length))));
    for (size_t at = 0; is_committed && at < length; at += WIRE_FIELD_BYTES) {
        uint64_t bytes;
        __builtin_memcpy(&bytes, text + at, sizeof bytes);
        is_committed = commit_word(memory, blank += WIRE_BLANK_STEP, wire_field(bytes << 8 >> 8));
    }
    if (!LIKELY(is_committed))
        return false;
    __atomic_store_n(&writer->next, blank + WIRE_BLANK_STEP, __ATOMIC_RELAXED);
    arch_prefetch_for_write(memory + wire_blank_index(blank) + PREFETCH_WORDS);
    return true;
}

__attribute__((noinline)) static uint64_t step_aside(void (*work)(void *passage),
                                                     struct arch_call *call, struct hook *hook) {
    struct passage passage = {call, hook, __atomic_load_n(&hook->target, __ATOMIC_RELAXED)};
    arch_keeping_vectors(work, &passage);
    return passage.target;
}

__attribute__((noinline)) static bool append_with_arguments(const struct arch_call *call,
                                                            const struct hook *hook) {
    uint8_t packed[CALL_MAX_ARGUMENTS * CALL_MAX_NUMBER_BYTES + sizeof(uint64_t)];
    size_t length = (size_t)(pack_arguments(packed, call, hook->types + 1, NULL) - packed);
    return append_quickly(WIRE_CALL_WITH, call_value(call, hook->site), packed, length);
}

static inline void record_call(struct arch_call *call, struct hook *hook) {
    bool is_plain = __atomic_load_n(&hook->site, __ATOMIC_ACQUIRE) && !hook->has_strings &&
                    !hook->checks_caller && !(calls.request.flags & WIRE_CALLS_WITH_STACKS);
    if (!LIKELY(is_plain &&
                (hook->types[1]
                     ? append_with_arguments(call, hook)
                     : append_quickly(WIRE_CALL, call_value(call, hook->site), NULL, 0))))
        step_aside(slow_passage_call, call, hook);
}

static inline void record_return(struct arch_call *call, struct hook *hook) {
    uint8_t packed[CALL_MAX_NUMBER_BYTES + sizeof(uint64_t)];
    char type = hook->types[0];
    size_t length = (size_t)(pack_result(packed, call, type, NULL) - packed);
    if (!LIKELY(hook->site && !call_type_is_string(type) && !hook->checks_caller &&
                append_quickly(length ? WIRE_RETURN_WITH : WIRE_RETURN,
                               call_value(call, hook->site), packed, length)))
        step_aside(slow_passage_return, call, hook);
}

// A frame that was left by longjmp has usually been written over.
static inline bool is_inside_gl(const struct arch_call *call) {
    const uint64_t *frame = gl_call.frame;
    return (uintptr_t)frame - (uintptr_t)&call->return_address < NEARBY_BYTES &&
           is_landing(*frame) && site_of_landing(*frame) == site_of_landing(gl_call.landing);
}

static inline bool lies_in(const struct os_module *module, uint64_t address) {
    return address - module->start < module->end - module->start;
}

// The core may come here through the PLT of an executable that is not position independent.
static inline bool is_passed_over(const struct arch_call *call, const struct hook *hook) {
    uint64_t caller = call->return_address;
    return caller - hook->own_start < hook->own_size || lies_in(&calls.core, caller) ||
           (lies_in(&calls.self, caller) && !is_landing(caller)) ||
           (hook->is_gl && is_inside_gl(call));
}

uint64_t calls_enter(struct arch_call *call, struct hook *hook) {
    call->landing = 0;
    if (!LIKELY(!hook->role || hook->is_gl)) {
        uint64_t target = step_aside(slow_passage_serve_loader, call, hook);
        if (!hook->is_recorded)
            return target;
    }
    if (LIKELY(!is_passed_over(call, hook))) {
        uint64_t caller = call->return_address,
                 landing = find_landing(caller, hook, is_landing(caller));
        if (!LIKELY(landing))
            return step_aside(slow_passage_untimed, call, hook);
        publish_landing(call->landing = landing, caller);
        if (hook->is_gl) {
            gl_call.frame = &call->return_address;
            gl_call.landing = landing;
            if (hook->role)
                step_aside(gl_before, call, hook);
        }
        if (LIKELY(hook->is_recorded))
            record_call(call, hook);
    }
    return __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
}

void calls_leave(struct arch_call *call, const struct call_site *site) {
    struct hook *hook = site->hook;
    if (LIKELY(hook->is_recorded))
        record_return(call, hook);
    if (hook->is_gl) {
        if (hook->role)
            step_aside(gl_after, call, hook);
        gl_call.frame = NULL;
    }
}
