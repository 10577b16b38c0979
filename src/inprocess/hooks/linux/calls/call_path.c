// What every hooked call passes through. The vector registers still hold the program's values, so
// this file is compiled not to use them, and reaches all other code through arch_keeping_vectors().
#include "hooks/calls/gl.h"
#include "hooks/calls/quick_records.h"
#include "hooks/linux/calls/marks.h"
#include "hooks/linux/calls/rounds.h"
#include "runtime/scratch.h"

enum { MOST_PROBES = 128, NEARBY_BYTES = 1 << 20, SCRATCHES = 256 };

_Static_assert(sizeof(struct call_site) == ARCH_SITE_BYTES, "the landings count on it");
_Static_assert((int)WIRE_LANDING_BYTES == ARCH_LANDING_BYTES &&
                   ARCH_LANDINGS + ARCH_TAIL_LANDINGS <= 1 << WIRE_LANDING_BITS,
               "the landings of one process have an entry each");
_Static_assert(ARCH_VECTOR_BYTES + PACKING_ROOM <= SCRATCH_BYTES,
               "one holds the vector registers and then the packed values");
static struct scratch scratches[SCRATCHES];
struct call_site calls_sites[ARCH_LANDINGS + ARCH_TAIL_LANDINGS];
THREAD_VARIABLE struct gl_progress gl_call;
THREAD_VARIABLE struct gpu_context *current_context;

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
            // Release: is_site_of() matches in other threads only once the site is whole.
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

// Nothing can be mapped here, as that might change a vector register.
__attribute__((noinline)) static void keep_vectors_on_the_stack(void (*work)(void *hooked_call),
                                                                struct hooked_call *hooked_call) {
    alignas(64) char area[ARCH_VECTOR_BYTES];
    arch_keeping_vectors(work, hooked_call, area);
}

__attribute__((noinline)) static uint64_t step_aside(void (*work)(void *hooked_call),
                                                     struct arch_call *call, struct hook *hook) {
    struct hooked_call hooked_call = {call, hook, __atomic_load_n(&hook->target, __ATOMIC_RELAXED),
                                      NULL};
    // Threads' storage lies a stack and a guard page apart.
    struct scratch *scratch = scratch_take_from(
        scratches, SCRATCHES, (uintptr_t)arch_thread_pointer() >> 12, &hooked_call);
    if (LIKELY(scratch)) {
        hooked_call.room = (uint8_t *)scratch->bytes + ARCH_VECTOR_BYTES;
        arch_keeping_vectors(work, &hooked_call, scratch->bytes);
        scratch_give(scratch);
    } else {
        keep_vectors_on_the_stack(work, &hooked_call);
    }
    return hooked_call.target;
}

static void catch_up(void *context) {
    ((struct hooked_call *)context)->target = ROUND_CATCH_UP();
}

static inline bool records(struct arch_call *call, struct hook *hook) {
    return LIKELY(ROUND_GOES_ON()) || step_aside(catch_up, call, hook);
}

static inline bool may_be_quick(const struct arch_call *call, const struct hook *hook) {
    return !hook->role && !is_landing(call->return_address);
}

static inline void record_call(struct arch_call *call, struct hook *hook, struct call_site *site) {
    if (LIKELY(has_quick_call(hook))) {
        if (!site->quick_call && may_be_quick(call, hook))
            __atomic_store_n(&site->quick_call, hook->site, __ATOMIC_RELAXED);
        if (LIKELY(append_call(call, hook, call_value(call, hook->site))))
            return;
    }
    step_aside(slow_path_call, call, hook);
}

static inline void record_return(struct arch_call *call, struct hook *hook,
                                 struct call_site *site) {
    if (LIKELY(has_quick_return(hook))) {
        if (hook->values[0].type == CALL_VOID && !site->bare_return && may_be_quick(call, hook))
            __atomic_store_n(&site->bare_return, hook->site, __ATOMIC_RELAXED);
        if (LIKELY(append_return(call, hook)))
            return;
    }
    step_aside(slow_path_return, call, hook);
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
        uint64_t target = step_aside(
            hook->role == ROLE_FRAME ? slow_path_frame : calls.before_loader, call, hook);
        if (!hook->is_recorded)
            return target;
    }
    if (LIKELY(!is_passed_over(call, hook))) {
        struct call_site *site = find_site(call->return_address, hook);
        if (!LIKELY(site))
            return step_aside(slow_path_untimed, call, hook);
        choose_landing(call, site);
        if (hook->is_gl && hook->role)
            step_aside(calls.before_gl, call, hook);
        if (LIKELY(hook->is_recorded))
            record_call(call, hook, site);
    }
    return __atomic_load_n(&hook->target, __ATOMIC_RELAXED);
}

uint64_t calls_enter(struct arch_call *call, struct hook *hook) {
    if (!records(call, hook)) {
        call->landing = 0;
        return hook->target;
    }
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
        step_aside(calls.after_gl, call, hook);
}

void calls_leave(struct arch_call *call, struct call_site *site) {
    if (!records(call, site->hook))
        return;
    uint32_t id = __atomic_load_n(&site->bare_return, __ATOMIC_RELAXED);
    if (!id || !LIKELY(append_quickly(WIRE_RETURN, call_value_as(call, id, false), NULL, 0)))
        leave(call, site);
    if (site->hook->is_gl)
        gl_call.frame = NULL;
}

// False if the core has to do it.
static bool append_mark(const uint64_t *registers, const struct hook *hook) {
    const struct wire_mark *mark = (const void *)hook->key;
    if (!has_quick_call(hook) || mark->frame_name || (mark->span && !is_plain(mark->span)))
        return false;
    uint8_t packed[(1 + WIRE_MOST_OPERANDS) * CALL_MAX_NUMBER_BYTES + sizeof(uint64_t)];
    uint8_t *end =
        call_pack_number(packed, wire_mark_pairing(mark->step, mark->span ? mark->span->site : 0));
    for (size_t i = 0; i < hook->argument_count; i++) {
        const struct wire_operand *operand = &mark->operands[i];
        uint64_t word = wire_operand_sum(operand, registers);
        if (operand->is_in_memory && !is_in_frame(operand, word, registers))
            return false;
        word = operand->is_in_memory ? read_number(word, operand->bytes) : word;
        end = pack_scalar(end, wire_operand_value(operand, word), hook->values[1 + i]);
    }
    return append_quickly(WIRE_MARK, mark_value(hook->site, registers), packed, pad(packed, end));
}

void calls_mark(uint64_t *registers, struct hook *hook) {
    if (records((void *)registers, hook) && !append_mark(registers, hook))
        step_aside(marks_record, (void *)registers, hook);
}
