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

_Static_assert(sizeof(struct call_site) == ARCH_SITE_BYTES, "the landings count on it");
_Static_assert((int)WIRE_LANDING_BYTES == ARCH_LANDING_BYTES &&
                   ARCH_LANDINGS + ARCH_TAIL_LANDINGS <= 1 << WIRE_LANDING_BITS,
               "the landings of one process have an entry each");
struct call_site calls_sites[ARCH_LANDINGS + ARCH_TAIL_LANDINGS];

static inline uint64_t site_hash(uint64_t return_address, const struct hook *hook) {
    return (return_address ^ (uintptr_t)hook << 20) * UINT64_C(0x9e3779b97f4a7c15) >> 44;
}

static inline bool is_site_of(const struct call_site *site, uint64_t return_address,
                              const struct hook *hook) {
    return __atomic_load_n(&site->return_address, __ATOMIC_RELAXED) == return_address &&
           __atomic_load_n(&site->hook, __ATOMIC_ACQUIRE) == hook;
}

static inline uint64_t landing_of(const struct call_site *site) {
    return (uintptr_t)arch_landings + (uint64_t)(site - calls_sites) * ARCH_LANDING_BYTES;
}

// NULL if there is none left. A site never changes its return address or its hook.
static inline struct call_site *find_site(uint64_t return_address, struct hook *hook) {
    uint64_t first = is_landing(return_address) ? ARCH_LANDINGS : 0;
    uint64_t mask = (first ? ARCH_TAIL_LANDINGS : ARCH_LANDINGS) - 1;
    for (uint64_t probe = 0, hash = site_hash(return_address, hook); probe < MOST_PROBES; probe++) {
        struct call_site *site = &calls_sites[first + ((hash + probe) & mask)];
        if (LIKELY(is_site_of(site, return_address, hook)))
            return site;
        if (!__atomic_load_n(&site->return_address, __ATOMIC_RELAXED) &&
            __atomic_compare_exchange_n(&site->return_address, &(uint64_t){0}, return_address,
                                        false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            site->shared_entry = wire_landing_entry(landing_of(site), return_address);
            __atomic_store_n(&site->hook, hook, __ATOMIC_RELEASE);
            return site;
        }
    }
    return NULL;
}

static inline void choose_landing(struct arch_call *call, const struct call_site *site) {
    call->landing = landing_of(site);
    if (site->hook->is_gl) {
        gl_call.frame = &call->return_address;
        gl_call.landing = call->landing;
    }
    uint64_t *entry = &calls.services.shared->landings[wire_landing_index(call->landing)];
    if (!LIKELY(__atomic_load_n(entry, __ATOMIC_RELAXED) == site->shared_entry))
        __atomic_store_n(entry, site->shared_entry, __ATOMIC_RELAXED);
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

// Whether the fast path can record it, given that it has no strings.
static inline bool is_plain(const struct hook *hook) {
    return __atomic_load_n(&hook->site, __ATOMIC_ACQUIRE) && !hook->checks_caller;
}

static inline bool may_be_quick(const struct arch_call *call, const struct hook *hook) {
    return !hook->role && !is_landing(call->return_address);
}

// False if the core has to do it.
__attribute__((noinline)) static bool append_with_numbers(const struct arch_call *call,
                                                          const struct hook *hook, uint64_t value) {
    uint8_t packed[CALL_MAX_ARGUMENTS * CALL_MAX_NUMBER_BYTES + sizeof(uint64_t)], *end = packed;
    for (const struct value_plan *plan = hook->values + 1; plan->type; plan++)
        end = pack_scalar(end, call, *plan);
    return append_quickly(WIRE_CALL_WITH, value, packed, (size_t)(end - packed));
}

__attribute__((always_inline)) static inline bool
append_call(const struct arch_call *call, const struct hook *hook, uint64_t value) {
    return hook->values[1].type ? append_with_numbers(call, hook, value)
                                : append_quickly(WIRE_CALL, value, NULL, 0);
}

static inline void record_call(struct arch_call *call, struct hook *hook, struct call_site *site) {
    if (LIKELY(is_plain(hook) && !hook->has_strings &&
               !(calls.request.flags & WIRE_CALLS_WITH_STACKS))) {
        if (!site->quick_call && may_be_quick(call, hook))
            __atomic_store_n(&site->quick_call, hook->site, __ATOMIC_RELAXED);
        if (LIKELY(append_call(call, hook, call_value(call, hook->site))))
            return;
    }
    step_aside(slow_passage_call, call, hook);
}

static inline void record_return(struct arch_call *call, struct hook *hook,
                                 struct call_site *site) {
    struct value_plan plan = hook->values[0];
    if (LIKELY(is_plain(hook) && !call_type_is_string(plan.type))) {
        uint8_t packed[CALL_MAX_NUMBER_BYTES + sizeof(uint64_t)];
        uint8_t *end = plan.type == CALL_VOID ? packed : pack_scalar(packed, call, plan);
        if (end == packed && !site->bare_return && may_be_quick(call, hook))
            __atomic_store_n(&site->bare_return, hook->site, __ATOMIC_RELAXED);
        if (LIKELY(append_quickly(end > packed ? WIRE_RETURN_WITH : WIRE_RETURN,
                                  call_value(call, hook->site), packed, (size_t)(end - packed))))
            return;
    }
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

__attribute__((noinline)) static uint64_t enter(struct arch_call *call, struct hook *hook) {
    call->landing = 0;
    if (!LIKELY(!hook->role || hook->is_gl)) {
        uint64_t target = step_aside(slow_passage_serve_loader, call, hook);
        if (!hook->is_recorded)
            return target;
    }
    if (LIKELY(!is_passed_over(call, hook))) {
        struct call_site *site = find_site(call->return_address, hook);
        if (!LIKELY(site))
            return step_aside(slow_passage_untimed, call, hook);
        choose_landing(call, site);
        if (hook->is_gl && hook->role)
            step_aside(gl_before, call, hook);
        if (LIKELY(hook->is_recorded))
            record_call(call, hook, site);
    }
    return __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
}

uint64_t calls_enter(struct arch_call *call, struct hook *hook) {
    const struct call_site *site =
        &calls_sites[site_hash(call->return_address, hook) % ARCH_LANDINGS];
    uint32_t id = is_site_of(site, call->return_address, hook)
                      ? __atomic_load_n(&site->quick_call, __ATOMIC_RELAXED)
                      : 0;
    if (!id || (hook->is_gl && is_inside_gl(call)))
        return enter(call, hook);
    choose_landing(call, site);
    return LIKELY(append_call(call, hook, call_value_as(call, id, false)))
               ? __atomic_load_n(&hook->target, __ATOMIC_RELAXED)
               : enter(call, hook);
}

__attribute__((noinline)) static void leave(struct arch_call *call, struct call_site *site) {
    struct hook *hook = site->hook;
    if (LIKELY(hook->is_recorded))
        record_return(call, hook, site);
    if (hook->is_gl && hook->role)
        step_aside(gl_after, call, hook);
}

void calls_leave(struct arch_call *call, struct call_site *site) {
    uint32_t id = __atomic_load_n(&site->bare_return, __ATOMIC_RELAXED);
    if (!id || !LIKELY(append_quickly(WIRE_RETURN, call_value_as(call, id, false), NULL, 0)))
        leave(call, site);
    if (site->hook->is_gl)
        gl_call.frame = NULL;
}
