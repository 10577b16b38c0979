// Where values are: the arguments of functions, and the operands of marks in AT&T's syntax.
#include "record/linux/patching/processor.h"
#include "registers.h"

#include <ctype.h>

int argument_register(bool is_real, int index) {
    enum { XMM0 = 17, REALS = 8 };
    static const int integers[] = {5, 4, 1, 2, 8, 9};
    return is_real                           ? (index < REALS ? XMM0 + index : -1)
           : index < (int)COUNT_OF(integers) ? integers[index]
                                             : -1;
}

struct wire_operand return_address_operand(void) {
    return (struct wire_operand){
        .base = ARCH_REGISTER_SP, .index = WIRE_NO_REGISTER, .bytes = 8, .is_in_memory = true};
}

#define AT(name) offsetof(struct user_regs_struct, name)
size_t register_offset(unsigned number) {
    static const uint8_t offsets[] = {AT(rax), AT(rdx), AT(rcx), AT(rbx), AT(rsi), AT(rdi),
                                      AT(rbp), AT(rsp), AT(r8),  AT(r9),  AT(r10), AT(r11),
                                      AT(r12), AT(r13), AT(r14), AT(r15), AT(rip)};
    return offsets[number];
}

// Of any width, as in %rax, %eax, %ax, %al and %ah.
static bool take_register(const char **text, uint8_t *number, uint8_t *skipped_bits) {
    static const char *const names[] = {"ax", "dx", "cx", "bx", "si", "di", "bp", "sp"};
    if (**text != '%')
        return false;
    const char *name = ++*text;
    while (isalnum((unsigned char)**text))
        ++*text;
    if (name[0] == 'r' && isdigit((unsigned char)name[1]))
        return (*number = (uint8_t)strtoul(name + 1, NULL, 10)) < ARCH_REGISTER_IP;
    name += *text - name == 3 && strchr("re", *name);
    *skipped_bits = *text - name == 2 && name[1] == 'h' ? 8 : 0;
    for (*number = 0; *text - name >= 2 && *number < COUNT_OF(names); ++*number)
        if (name[0] == names[*number][0] &&
            (name[1] == names[*number][1] || (*number < 4 && strchr("lh", name[1]))))
            return true;
    *number = ARCH_REGISTER_IP;
    return *text - name == 2 && strncmp(name, "ip", 2) == 0;
}

// Numbers and at most one symbol, with signs between them.
static void take_sum(const char **text, struct operand_text *operand) {
    while (**text && !strchr("(%,)", **text)) {
        char *end;
        uint64_t number = strtoull(*text, &end, 0);
        operand->operand.offset = (int64_t)((uint64_t)operand->operand.offset + number);
        if (end == *text && operand->symbol)
            return;
        if (end == *text) {
            operand->symbol = *text + (**text == '+');
            operand->symbol_length = 1 + strcspn(operand->symbol + !!*operand->symbol, "+-(");
            end = (char *)operand->symbol + (*operand->symbol ? operand->symbol_length : 0);
        }
        *text = end;
    }
}

static bool take_address(const char **text, struct wire_operand *operand) {
    uint8_t unused;
    if (*++*text != ',' && !take_register(text, &operand->base, &unused))
        return false;
    if (**text == ',' && (++*text, !take_register(text, &operand->index, &unused)))
        return false;
    if (**text == ',' && (*text)[1] && strchr("1248", (*text)[1])) {
        operand->scale = (uint8_t)__builtin_ctz((unsigned)((*text)[1] - '0'));
        *text += 2;
    }
    return operand->index != ARCH_REGISTER_IP && *(*text)++ == ')';
}

bool operand_parse(const char *text, struct operand_text *parsed) {
    struct wire_operand *operand = &parsed->operand;
    if (*text == '%')
        return take_register(&text, &operand->base, &operand->skipped_bits) && !*text &&
               operand->base != ARCH_REGISTER_IP;
    operand->is_in_memory = *text != '$';
    text += !operand->is_in_memory;
    take_sum(&text, parsed);
    if (*text == '(' && !take_address(&text, operand))
        return false;
    if (operand->base == ARCH_REGISTER_IP && !parsed->symbol)
        return false;
    operand->base = operand->base == ARCH_REGISTER_IP ? WIRE_NO_REGISTER : operand->base;
    return !*text;
}
