// Appends the record of a call or a return without the core, and with no vector register.
#pragma once

#include "hooks/calls/packing.h"
#include "hooks/calls/slow_path.h"

_Static_assert(CALL_MAX_ARGUMENTS *CALL_MAX_NUMBER_BYTES <=
                   (WIRE_MAX_FIELDS - 1) * WIRE_FIELD_BYTES,
               "one record holds all the numbers of a call");

// False if the core has to do it. `packed` has 8 NULs past its end.
__attribute__((always_inline)) static inline bool
append_quickly(enum wire_kind kind, uint64_t value, const uint8_t *packed, uint32_t length) {
    struct fast_writer *writer =
        LIKELY(calls.services.writer_offset) ? os_thread_word(calls.services.writer_offset) : NULL;
    if (!LIKELY(writer))
        return false;
    struct word_cursor at =
        cursor_at(writer->memory, __atomic_load_n(&writer->next, __ATOMIC_RELAXED));
    uint32_t fields = 1 + (length + WIRE_FIELD_BYTES - 1) / WIRE_FIELD_BYTES;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!LIKELY(at.blank) || !commit_word(&at, wire_stamp(wire_head(kind, fields), arch_ticks())) ||
        !commit_word(&at, wire_field(value)))
        return false;
    for (size_t from = 0; from < length; from += WIRE_FIELD_BYTES)
        if (!commit_word(&at, wire_field(wire_packed_field(packed + from))))
            return false;
    move_hint_to(writer, at);
    return true;
}

// Returns the length.
static inline uint32_t pad(const uint8_t *packed, uint8_t *end) {
    __builtin_memset(end, 0, sizeof(uint64_t));
    return (uint32_t)(end - packed);
}

// Whether the fast path can record it, given that it has no strings.
static inline bool is_plain(const struct hook *hook) {
    // Acquire: the site is in shared memory before this thread writes its id.
    return __atomic_load_n(&hook->site, __ATOMIC_ACQUIRE) && !hook->checks_caller;
}

// False if the core has to do it.
__attribute__((noinline)) static bool append_with_numbers(const struct arch_call *call,
                                                          const struct hook *hook, uint64_t value) {
    uint8_t packed[CALL_MAX_ARGUMENTS * CALL_MAX_NUMBER_BYTES + sizeof(uint64_t)], *end = packed;
    for (const struct value_plan *plan = hook->values + 1; plan->type; plan++)
        end = pack_scalar(end, planned_word(call, *plan), *plan);
    return append_quickly(WIRE_CALL, value, packed, pad(packed, end));
}

__attribute__((always_inline)) static inline bool
append_call(const struct arch_call *call, const struct hook *hook, uint64_t value) {
    return hook->values[1].type ? append_with_numbers(call, hook, value)
                                : append_quickly(WIRE_CALL, value, NULL, 0);
}

static inline bool has_quick_call(const struct hook *hook) {
    return is_plain(hook) && !hook->has_strings && !(calls.request.flags & WIRE_CALLS_WITH_STACKS);
}

static inline bool has_quick_return(const struct hook *hook) {
    return is_plain(hook) && !call_type_is_string(hook->values[0].type);
}

__attribute__((always_inline)) static inline bool append_return(const struct arch_call *call,
                                                                const struct hook *hook) {
    struct value_plan plan = hook->values[0];
    uint8_t packed[CALL_MAX_NUMBER_BYTES + sizeof(uint64_t)];
    uint8_t *end =
        plan.type == CALL_VOID ? packed : pack_scalar(packed, planned_word(call, plan), plan);
    return append_quickly(WIRE_RETURN, call_value(call, hook->site), packed, pad(packed, end));
}
