#include "hooks/calls/packing.h"

enum { SMALLEST_PAGE_BYTES = 4096 };

#define WORD_OF(member) (offsetof(struct arch_call, member) / sizeof(uint64_t))

static uint8_t bits_of(char type) {
    return strchr("bcC", type) ? 8 : strchr("hH", type) ? 16 : strchr("lzpdst", type) ? 64 : 32;
}

static struct value_plan plan_of(char type, size_t word) {
    return (struct value_plan){type, (uint8_t)word, 64 - bits_of(type), call_type_is_signed(type)};
}

static bool is_real(char type) {
    return type == CALL_FLOAT || type == CALL_DOUBLE;
}

size_t plan_values(const char *signature, struct value_plan plans[static MOST_PLANS]) {
    char type = (char)(*signature ? *signature : CALL_VOID);
    plans[0] = plan_of(type, is_real(type) ? WORD_OF(reals) : WORD_OF(result));
    size_t count = 1, integers = 0, reals = 0, stacked = 0;
    while (count <= CALL_MAX_ARGUMENTS && (signature = strchr(signature, ',')) &&
           (type = *++signature)) {
        if (ARCH_ARGUMENTS_KEEP_POSITION)
            integers = reals = count - 1;
        size_t word = is_real(type) && reals < ARCH_REAL_ARGUMENTS ? WORD_OF(reals) + reals++
                      : !is_real(type) && integers < ARCH_INTEGER_ARGUMENTS
                          ? WORD_OF(integers) + integers++
                          : WORD_OF(stack) + stacked++;
        plans[count++] = plan_of(type, word);
    }
    plans[count] = (struct value_plan){0};
    return count + 1;
}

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
static uint8_t *pack_string(size_t *room, uint8_t *out, uint64_t address, int64_t length) {
    size_t most = *room < CALL_MAX_STRING_BYTES ? *room : CALL_MAX_STRING_BYTES;
    size_t found = readable_length(address, (uint64_t)length <= most ? (size_t)length : most + 1);
    if (!found && (!address ||
                   !weft_hook_is_readable((const void *)(address - address % SMALLEST_PAGE_BYTES))))
        return call_pack_number(call_pack_number(out, CALL_STRING_UNREAD), address);
    out = call_pack_number(out, found > most ? CALL_STRING_CUT : CALL_STRING_WHOLE);
    found = found > most ? most : found;
    out = call_pack_number(out, found);
    *room -= found;
    return (uint8_t *)memcpy(out, (const void *)address, found) + found;
}

uint8_t *pack_values(uint8_t *out, const struct arch_call *call, const struct value_plan *plans,
                     size_t count, size_t room) {
    int32_t previous = -1;
    for (const struct value_plan *plan = plans; count-- && plan->type; plan++) {
        uint64_t word = planned_word(call, *plan);
        if (call_type_is_string(plan->type))
            out = pack_string(&room, out, word, plan->type == CALL_STRING ? -1 : previous);
        else if (plan->type != CALL_VOID)
            out = pack_scalar(out, call, *plan);
        previous = (int32_t)word;
    }
    return out;
}
