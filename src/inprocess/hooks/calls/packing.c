#include "hooks/calls/packing.h"

enum { SMALLEST_PAGE_BYTES = 4096 };

// A system call answers a bad pointer with EFAULT, and a program may count on that.
size_t readable_length(uint64_t address, size_t most) {
    size_t length = 0;
    for (uint64_t at = address; address && length < most; at++, length++) {
        bool is_new_page = at == address || at % SMALLEST_PAGE_BYTES == 0;
        if ((is_new_page &&
             !weft_hook_is_readable((const void *)(at - at % SMALLEST_PAGE_BYTES))) ||
            !*(const char *)at)
            break;
    }
    return length;
}

// A negative length means up to the NUL.
static uint8_t *pack_string(struct string_room *room, uint8_t *out, uint64_t address,
                            int64_t length) {
    size_t most = room->all < room->each ? room->all : room->each;
    size_t found = readable_length(address, (uint64_t)length <= most ? (size_t)length : most + 1);
    if (!address ||
        (!found && !weft_hook_is_readable((const void *)(address - address % SMALLEST_PAGE_BYTES))))
        return call_pack_number(call_pack_number(out, CALL_STRING_UNREAD), address);
    out = call_pack_number(out, found > most ? CALL_STRING_CUT : CALL_STRING_WHOLE);
    found = found > most ? most : found;
    out = call_pack_number(out, found);
    room->all -= found;
    return (uint8_t *)memcpy(out, (const void *)address, found) + found;
}

uint8_t *pack_values(uint8_t *out, const void *words, const struct value_plan *plans, size_t count,
                     struct string_room room) {
    int32_t previous = -1;
    for (const struct value_plan *plan = plans; count-- && plan->type; plan++) {
        uint64_t word = planned_word(words, *plan);
        if (plan->member && word)
            memcpy(&word, (const char *)word + plan->member, sizeof word);
        if (call_type_is_string(plan->type))
            out = pack_string(&room, out, word, plan->type == CALL_STRING ? -1 : previous);
        else if (plan->type != CALL_VOID)
            out = pack_scalar(out, word, *plan);
        previous = (int32_t)word;
    }
    return out;
}
