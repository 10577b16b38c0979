#include "hooks/linux/calls/marks.h"

#include "hooks/calls/packing.h"
#include "hooks/calls/slow_path.h"

enum {
    PACKED_BYTES = (WIRE_MOST_OPERANDS * 2 + 1) * CALL_MAX_NUMBER_BYTES + CALL_MAX_MARK_TEXT_BYTES
};

_Static_assert(PACKED_BYTES <= (int)PACKING_ROOM, "a mark's values fit");

// The program does not read an operand itself, so it may lie behind a bad pointer.
static uint64_t read_operand(const struct wire_operand *operand, const uint64_t *registers) {
    uint64_t sum = wire_operand_sum(operand, registers), word = operand->is_in_memory ? 0 : sum;
    if (operand->is_in_memory && (is_in_frame(operand, sum, registers) ||
                                  weft_hook_is_readable((const void *)(sum & -sizeof sum))))
        word = read_number(sum, operand->bytes);
    return wire_operand_value(operand, word);
}

static void record(const struct hooked_call *hooked_call, uint8_t *packed) {
    static const struct event stack = {.kind = WIRE_CALL_STACK};
    struct hook *hook = hooked_call->hook;
    const struct wire_mark *mark = (const void *)hook->key;
    const uint64_t *registers = (const uint64_t *)hooked_call->call;
    uint64_t values[WIRE_MOST_OPERANDS];
    for (size_t i = 0; i < hook->argument_count; i++)
        values[i] = read_operand(&mark->operands[i], registers);
    uint8_t *end = call_pack_number(
        packed, wire_mark_pairing(mark->step, mark->span ? hook_site(mark->span) : 0));
    end = pack_values(end, values, hook->values + 1, WIRE_MOST_OPERANDS,
                      (struct string_room){CALL_MAX_MARK_TEXT_BYTES, CALL_MAX_MARK_TEXT_BYTES});
    if (mark->frame_name)
        mark_frame(mark->frame_name);
    if (calls.request.flags & WIRE_CALLS_WITH_STACKS)
        weft_hook_record(&stack);
    weft_hook_record(&(struct event){.kind = WIRE_MARK_WITH,
                                     .values = {mark_value(hook_site(hook), registers)},
                                     .text = (const char *)packed,
                                     .length = (size_t)(end - packed)});
}

void marks_record(void *context) {
    slow_path_pack(context, record);
}
