// Appends the record of a call or a return without the core, and with no vector register.
#pragma once

#include "hooks/calls/packing.h"
#include "hooks/calls/slow_passage.h"

enum { QUICK_TEXT_BYTES = 16 * WIRE_FIELD_BYTES, PREFETCH_WORDS = 64 };

// False if the core has to do it. `text` has 8 readable bytes past its end.
__attribute__((always_inline)) static inline bool
append_quickly(enum wire_kind kind, uint64_t value, const uint8_t *text, size_t length) {
    struct fast_writer *writer = LIKELY(calls.services.writer_offset)
                                     ? os_thread_word(calls.services.writer_offset)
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
