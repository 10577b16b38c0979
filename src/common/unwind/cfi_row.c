#include "unwind/cfi_row.h"

#include "registers.h"

// DW_CFA_*. The last three keep an operand in their low six bits.
enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE = 0x2d, // whether the return address is signed: it is stripped anyway
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,
};

enum { MOST_REMEMBERED = 8 };

struct machine {
    const struct unwind_function *function;
    struct cfi_reader code;
    uint64_t address;
    struct cfi_row row, initial;
    // The last CFA that was a register plus an offset: hand-written code returns to it after an
    // expression by naming only the register.
    struct cfi_value plain_cfa;
    struct cfi_row remembered[MOST_REMEMBERED];
    unsigned remembered_count;
};

static enum cfi_column column_of(const struct machine *machine, uint64_t number) {
    if (number == machine->function->return_register)
        return CFI_IP;
    return number == ARCH_REGISTER_SP   ? CFI_SP
           : number == ARCH_REGISTER_BP ? CFI_BP
           : number == ARCH_REGISTER_BX ? CFI_BX
                                        : CFI_OTHER;
}

static struct cfi_value value_of(struct machine *machine, enum cfi_kind kind, uint64_t base,
                                 uint64_t number) {
    if (base > UINT16_MAX || (int64_t)number != (int32_t)number)
        machine->code.failed = true;
    return (struct cfi_value){kind, (uint16_t)base, (int32_t)number};
}

static uint64_t read_factored(struct machine *machine, bool is_signed) {
    return cfi_leb(&machine->code, is_signed) * machine->function->data_alignment;
}

static struct cfi_value read_expression(struct machine *machine, enum cfi_kind kind) {
    uint64_t position = machine->code.position;
    cfi_skip(&machine->code, cfi_uleb(&machine->code));
    return value_of(machine, kind, 0, position);
}

static struct cfi_value read_saved(struct machine *machine, uint8_t opcode,
                                   enum cfi_column column) {
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        return value_of(machine, CFI_AT_CFA, 0,
                        read_factored(machine, opcode == CFA_OFFSET_EXTENDED_SF));
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        return value_of(machine, CFI_IS_CFA, 0,
                        read_factored(machine, opcode == CFA_VAL_OFFSET_SF));
    case CFA_REGISTER:
        return value_of(machine, CFI_IS_REGISTER, cfi_uleb(&machine->code), 0);
    case CFA_EXPRESSION:
        return read_expression(machine, CFI_AT_EXPRESSION);
    case CFA_VAL_EXPRESSION:
        return read_expression(machine, CFI_IS_EXPRESSION);
    case CFA_RESTORE_EXTENDED:
        return machine->initial.saved[column];
    case CFA_UNDEFINED:
        return (struct cfi_value){.kind = CFI_UNDEFINED};
    case CFA_SAME_VALUE:
        return (struct cfi_value){.kind = CFI_UNCHANGED};
    default:
        machine->code.failed = true;
        return (struct cfi_value){0};
    }
}

static void set_saved(struct machine *machine, uint8_t opcode, uint64_t number) {
    enum cfi_column column = column_of(machine, number);
    machine->row.saved[column] = read_saved(machine, opcode, column);
}

static void set_cfa(struct machine *machine, uint8_t opcode) {
    if (machine->row.cfa.kind == CFI_IS_REGISTER)
        machine->plain_cfa = machine->row.cfa;
    if (opcode == CFA_DEF_CFA_EXPRESSION) {
        machine->row.cfa = read_expression(machine, CFI_IS_EXPRESSION);
        return;
    }
    uint64_t base = machine->plain_cfa.base, offset = (uint64_t)machine->plain_cfa.number;
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER)
        base = cfi_uleb(&machine->code);
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        offset = cfi_uleb(&machine->code);
    else if (opcode != CFA_DEF_CFA_REGISTER)
        offset = read_factored(machine, true);
    machine->row.cfa = value_of(machine, CFI_IS_REGISTER, base, offset);
}

static void remember(struct machine *machine) {
    if (machine->remembered_count == MOST_REMEMBERED)
        machine->code.failed = true;
    else
        machine->remembered[machine->remembered_count++] = machine->row;
}

static void recall(struct machine *machine) {
    if (!machine->remembered_count)
        machine->code.failed = true;
    else
        machine->row = machine->remembered[--machine->remembered_count];
}

static void advance(struct machine *machine, uint64_t steps) {
    machine->address += steps * machine->function->code_alignment;
}

static void execute_long_form(struct machine *machine, uint8_t opcode) {
    switch (opcode) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE:
        break;
    case CFA_GNU_ARGS_SIZE:
        cfi_uleb(&machine->code);
        break;
    case CFA_SET_LOC:
        machine->address = cfi_pointer(&machine->code, machine->function->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance(machine, cfi_unsigned(&machine->code, 1U << (opcode - CFA_ADVANCE_LOC1)));
        break;
    case CFA_REMEMBER_STATE:
        remember(machine);
        break;
    case CFA_RESTORE_STATE:
        recall(machine);
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        set_cfa(machine, opcode);
        break;
    default:
        set_saved(machine, opcode, cfi_uleb(&machine->code));
    }
}

static void execute(struct machine *machine, uint8_t opcode) {
    uint8_t operand = opcode & CFA_OPERAND_MASK;
    switch (opcode - operand) {
    case CFA_ADVANCE_LOC:
        advance(machine, operand);
        break;
    case CFA_OFFSET:
        set_saved(machine, CFA_OFFSET_EXTENDED, operand);
        break;
    case CFA_RESTORE:
        set_saved(machine, CFA_RESTORE_EXTENDED, operand);
        break;
    default:
        execute_long_form(machine, opcode);
    }
}

static bool run_until(struct machine *machine, struct cfi_reader code, uint64_t address) {
    machine->code = code;
    while (cfi_has_more(&machine->code) && machine->address <= address)
        execute(machine, cfi_unsigned(&machine->code, 1));
    return !machine->code.failed;
}

bool cfi_row_at(const struct unwind_function *function, uint64_t address, struct cfi_row *row) {
    struct machine machine = {.function = function, .address = function->start};
    if (!run_until(&machine, function->common_instructions, address))
        return false;
    machine.initial = machine.row;
    if (!run_until(&machine, function->instructions, address))
        return false;
    *row = machine.row;
    return row->cfa.kind != CFI_UNCHANGED;
}
