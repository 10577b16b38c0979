// Appends the record of a call or a return without the core, and with no vector register.
#pragma once

#include "hooks/calls/packing.h"
#include "hooks/calls/slow_passage.h"

enum { QUICK_TEXT_BYTES = 16 * WIRE_FIELD_BYTES };

// False if the core has to do it. `text` has 8 readable bytes past its end.
__attribute__((always_inline)) static inline bool
append_quickly(enum wire_kind kind, uint64_t value, const uint8_t *text, size_t length) {
    struct fast_writer *writer =
        LIKELY(calls.services.writer_offset) ? os_thread_word(calls.services.writer_offset) : NULL;
    if (!LIKELY(writer) || length > QUICK_TEXT_BYTES)
        return false;
    struct word_cursor at =
        cursor_at(writer->memory, __atomic_load_n(&writer->next, __ATOMIC_RELAXED));
    uint32_t fields = length ? 2 + ((uint32_t)length + WIRE_FIELD_BYTES - 1) / WIRE_FIELD_BYTES : 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!LIKELY(at.blank) || !commit_word(&at, wire_stamp(wire_head(kind, fields), arch_ticks())) ||
        !commit_word(&at, wire_field(value)) ||
        (length && !commit_word(&at, wire_field(wire_text_label(0, length)))))
        return false;
    for (size_t from = 0; from < length; from += WIRE_FIELD_BYTES) {
        uint64_t bytes;
        __builtin_memcpy(&bytes, text + from, sizeof bytes);
        if (!commit_word(&at, wire_field(bytes << 8 >> 8)))
            return false;
    }
    move_hint_to(writer, at);
    return true;
}

// Whether the fast path can record it, given that it has no strings.
static inline bool is_plain(const struct hook *hook) {
    return __atomic_load_n(&hook->site, __ATOMIC_ACQUIRE) && !hook->checks_caller;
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
    uint8_t *end = plan.type == CALL_VOID ? packed : pack_scalar(packed, call, plan);
    return append_quickly(end > packed ? WIRE_RETURN_WITH : WIRE_RETURN,
                          call_value(call, hook->site), packed, (size_t)(end - packed));
}
