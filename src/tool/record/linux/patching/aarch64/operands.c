// Where values are: the arguments of functions, and the operands of marks.
#include "record/linux/patching/processor.h"
#include "registers.h"

#include <ctype.h>

int argument_register(bool is_real, int index) {
    enum { V0 = 64, OF_A_KIND = 8 };
    return index < OF_A_KIND ? index + (is_real ? V0 : 0) : -1;
}

struct wire_operand return_address_operand(void) {
    return (struct wire_operand){.base = ARCH_REGISTER_BX, .index = WIRE_NO_REGISTER, .bytes = 8};
}

size_t register_offset(unsigned number) {
    return number * sizeof(uint64_t);
}

static bool take(const char **text, const char *word) {
    *text += strspn(*text, " ");
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

static bool take_number(const char **text, int64_t *number) {
    char *end;
    take(text, "#");
    const char *start = *text;
    *number = (int64_t)strtoull(start, &end, 0);
    return (*text = end) > start;
}

static bool take_register(const char **text, uint8_t *number) {
    int64_t found = ARCH_REGISTER_SP;
    const char *rest = *text;
    if (!take(&rest, "sp") && !(take(&rest, "x") && isdigit((unsigned char)*rest) &&
                                take_number(&rest, &found) && (uint64_t)found < ARCH_REGISTER_SP))
        return false;
    *number = (uint8_t)found;
    *text = rest;
    return true;
}

// As in x0, w0, 5, [sp], [sp, 16] and [x0, x1, lsl 2].
bool operand_parse(const char *text, struct operand_text *parsed) {
    struct wire_operand *operand = &parsed->operand;
    int64_t number = 0;
    if (take(&text, "w")) {
        bool is_register = take_number(&text, &number) && (uint64_t)number < ARCH_REGISTER_SP;
        operand->base = (uint8_t)number;
        return is_register && !*text;
    }
    if (!(operand->is_in_memory = take(&text, "[")))
        return (take_register(&text, &operand->base) || take_number(&text, &operand->offset)) &&
               !*text;
    if (!take_register(&text, &operand->base) ||
        (take(&text, ",") && !take_register(&text, &operand->index) &&
         !take_number(&text, &operand->offset)) ||
        (take(&text, ", lsl") && !(take_number(&text, &number) && (uint64_t)number <= 4)))
        return false;
    operand->scale = (uint8_t)number;
    return take(&text, "]") && !*text;
}
