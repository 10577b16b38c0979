#include "unwind/cfi_expression.h"

// DW_OP_*: those without branches, so that every expression ends.
enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, // to OP_CONST8S: sizes 1, 2, 4 and 8, each unsigned and then signed
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_XOR = 0x27,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_NOP = 0x96,
};

enum { MOST_OPERANDS = 16 };

struct calculator {
    const struct cfi_context *context;
    struct cfi_reader code;
    uint64_t operands[MOST_OPERANDS];
    unsigned count;
};

static bool read_register(const struct unwind_frame *frame, unsigned number, uint64_t *value) {
    if (number == ARCH_REGISTER_IP)
        *value = frame->at.ip;
    else if (number == ARCH_REGISTER_SP)
        *value = frame->at.sp;
    else if (number == ARCH_REGISTER_BP)
        *value = frame->at.bp;
    else if (number == ARCH_REGISTER_BX)
        *value = frame->at.bx;
    else if (frame->all_registers && number < ARCH_REGISTER_COUNT)
        *value = frame->all_registers[number];
    else
        return false;
    return true;
}

static uint64_t fail(struct calculator *calculator) {
    calculator->code.failed = true;
    return 0;
}

static void push(struct calculator *calculator, uint64_t value) {
    if (calculator->count == MOST_OPERANDS)
        fail(calculator);
    else
        calculator->operands[calculator->count++] = value;
}

static uint64_t pop(struct calculator *calculator) {
    return calculator->count ? calculator->operands[--calculator->count] : fail(calculator);
}

static uint64_t combine(struct calculator *calculator, uint8_t opcode) {
    uint64_t right = pop(calculator), left = pop(calculator);
    switch (opcode) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (int64_t)left >= (int64_t)right;
    case OP_GT:
        return (int64_t)left > (int64_t)right;
    case OP_LE:
        return (int64_t)left <= (int64_t)right;
    case OP_LT:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(calculator);
    }
}

static uint64_t fixed_size_constant(struct calculator *calculator, unsigned form) {
    unsigned size = 1U << form / 2;
    return form % 2 ? (uint64_t)cfi_signed(&calculator->code, size)
                    : cfi_unsigned(&calculator->code, size);
}

static uint64_t register_plus_offset(struct calculator *calculator, unsigned number) {
    uint64_t value;
    if (!read_register(calculator->context->frame, number, &value))
        return fail(calculator);
    return value + cfi_sleb(&calculator->code);
}

static uint64_t dereference(struct calculator *calculator) {
    uint64_t value;
    return unwind_read(calculator->context->stack, pop(calculator), &value) ? value
                                                                            : fail(calculator);
}

static uint64_t result_of(struct calculator *calculator, uint8_t opcode) {
    if (opcode >= OP_LIT0 && opcode <= OP_LIT31)
        return opcode - OP_LIT0;
    if (opcode >= OP_BREG0 && opcode <= OP_BREG31)
        return register_plus_offset(calculator, opcode - OP_BREG0);
    if (opcode >= OP_CONST1U && opcode <= OP_CONST8S)
        return fixed_size_constant(calculator, opcode - OP_CONST1U);
    if (opcode == OP_CONSTU || opcode == OP_CONSTS)
        return cfi_leb(&calculator->code, opcode == OP_CONSTS);
    if (opcode == OP_PLUS_UCONST)
        return pop(calculator) + cfi_uleb(&calculator->code);
    if (opcode == OP_DUP)
        return calculator->count ? calculator->operands[calculator->count - 1] : fail(calculator);
    return opcode == OP_DEREF ? dereference(calculator) : combine(calculator, opcode);
}

static bool calculate(const struct cfi_context *context, int32_t position, uint64_t cfa,
                      uint64_t *result) {
    struct cfi_reader frames = cfi_reader_at(*context->frames, (uint64_t)position);
    struct calculator calculator = {context, cfi_take(&frames, cfi_uleb(&frames)), {cfa}, 1};
    while (cfi_has_more(&calculator.code)) {
        uint8_t opcode = cfi_unsigned(&calculator.code, 1);
        if (opcode == OP_DROP)
            pop(&calculator);
        else if (opcode != OP_NOP)
            push(&calculator, result_of(&calculator, opcode));
    }
    *result = pop(&calculator);
    return !calculator.code.failed;
}

bool cfi_evaluate(const struct cfi_context *context, struct cfi_value value, uint64_t cfa,
                  uint64_t *result) {
    uint64_t found;
    switch (value.kind) {
    case CFI_UNCHANGED:
        return true;
    case CFI_AT_CFA:
        return unwind_read(context->stack, cfa + (uint64_t)value.number, result);
    case CFI_AT_EXPRESSION:
        return calculate(context, value.number, cfa, &found) &&
               unwind_read(context->stack, found, result);
    case CFI_IS_CFA:
        *result = cfa + (uint64_t)value.number;
        return true;
    case CFI_IS_REGISTER:
        if (!read_register(context->frame, value.base, &found))
            return false;
        *result = found + (uint64_t)value.number;
        return true;
    case CFI_IS_EXPRESSION:
        if (!calculate(context, value.number, cfa, &found))
            return false;
        *result = found;
        return true;
    default:
        return false;
    }
}
