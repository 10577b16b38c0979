#include "base/numbers.h"
#include "record/code/code_reader.h"

#include <capstone/capstone.h>
#include <stdio.h>
#include <string.h>

// Capstone lacks some vector instructions, and the next one must still be found.
static size_t vector_instruction_size(const uint8_t *bytes, size_t left) {
    enum { VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62, MAP_WITH_IMMEDIATES = 3 };
    size_t prefix = *bytes == VEX2 ? 2 : *bytes == VEX3 ? 3 : *bytes == EVEX ? 4 : 0;
    if (!prefix || left < prefix + 2)
        return 1;
    unsigned map = *bytes == VEX2 ? 1 : bytes[1] & 7, opcode = bytes[prefix];
    unsigned mode = bytes[prefix + 1] >> 6, base = bytes[prefix + 1] & 7;
    size_t size = prefix + 2;
    if (mode != 3 && base == 4 && size < left)
        base = bytes[size++] & 7;
    size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
    size += map == MAP_WITH_IMMEDIATES || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                                        (opcode >= 0xc4 && opcode <= 0xc6)));
    return min_u64(size, left);
}

static void describe_x86(csh handle, const cs_insn *decoded, struct instruction *out) {
    const cs_x86 *detail = &decoded->detail->x86;
    out->flow = cs_insn_group(handle, decoded, CS_GRP_CALL) ? FLOW_CALL
                : cs_insn_group(handle, decoded, CS_GRP_RET) || decoded->id == X86_INS_UD2
                    ? FLOW_RETURN
                : decoded->id == X86_INS_JMP                  ? FLOW_JUMP
                : cs_insn_group(handle, decoded, CS_GRP_JUMP) ? FLOW_BRANCH
                                                              : FLOW_ON;
    for (const cs_x86_op *operand = detail->operands; operand < detail->operands + detail->op_count;
         operand++)
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            out->data = decoded->address + decoded->size + (uint64_t)operand->mem.disp;
        else if (operand->type == X86_OP_IMM && out->flow != FLOW_ON && out->flow != FLOW_RETURN)
            out->target = (uint64_t)operand->imm;
}

// By its bits, since those also tell of the forms with authentication, which Capstone 4 lacks.
static void describe_aarch64(uint32_t word, uint64_t address, struct instruction *out) {
    int64_t words = 0;
    if ((word & 0x7c000000) == 0x14000000) { // b, bl
        out->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        words = (int32_t)(word << 6) >> 6;
    } else if ((word & 0xff000000) == 0x54000000 ||
               (word & 0x7e000000) == 0x34000000) { // b.cond, cbz
        out->flow = FLOW_BRANCH;
        words = (int32_t)(word << 8) >> 13;
    } else if ((word & 0x7e000000) == 0x36000000) { // tbz
        out->flow = FLOW_BRANCH;
        words = (int32_t)(word << 13) >> 18;
    } else {
        if ((word & 0xfe800000) == 0xd6000000) // br, blr, ret
            out->flow = word >> 22 & 1 ? FLOW_RETURN : word >> 21 & 1 ? FLOW_CALL : FLOW_JUMP;
        return;
    }
    out->target = address + (uint64_t)(4 * words);
}

// Without printf, which took a sixth of the time of storing a function. The text starts as NULs.
static void spell(const cs_insn *decoded, struct instruction *out) {
    enum { LONGEST_MNEMONIC = 20, LONGEST_OPERANDS = 80 };
    _Static_assert(LONGEST_MNEMONIC + LONGEST_OPERANDS + 2 <= sizeof out->text, "both must fit");
    size_t length = strnlen(decoded->mnemonic, LONGEST_MNEMONIC);
    memcpy(out->text, decoded->mnemonic, length);
    if (*decoded->op_str)
        out->text[length++] = ' ';
    memcpy(out->text + length, decoded->op_str, strnlen(decoded->op_str, LONGEST_OPERANDS));
}

static void spell_bytes(const uint8_t *bytes, struct instruction *out) {
    int length = snprintf(out->text, sizeof out->text, ".byte");
    for (size_t i = 0; i < out->size; i++)
        length += snprintf(out->text + length, sizeof out->text - (size_t)length, "%s 0x%02x",
                           i ? "," : "", bytes[i]);
}

struct instructions disassemble(const struct function_code *code, enum assembly_syntax syntax) {
    struct instructions all = {0};
    bool is_x86 = code->machine == MACHINE_X86_64;
    csh handle;
    if ((!is_x86 && code->machine != MACHINE_AARCH64) ||
        cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM, &handle) !=
            CS_ERR_OK)
        return all;
    cs_option(handle, CS_OPT_DETAIL, is_x86 ? CS_OPT_ON : CS_OPT_OFF);
    if (is_x86 && syntax == SYNTAX_ATT)
        cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    cs_insn *decoded = cs_malloc(handle);
    for (uint32_t offset = 0; offset < code->bytes.count; offset += ARRAY_LAST(&all)->size) {
        const uint8_t *bytes = code->bytes.items + offset, *next = bytes;
        size_t left = code->bytes.count - offset;
        uint64_t address = code->start + offset;
        struct instruction instruction = {
            .offset = offset,
            .size = (uint8_t)(is_x86 ? vector_instruction_size(bytes, left) : min_u64(left, 4))};
        if (!is_x86 && left >= 4)
            describe_aarch64(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24,
                             address, &instruction);
        if (cs_disasm_iter(handle, &next, &left, &address, decoded)) {
            instruction.size = (uint8_t)decoded->size;
            spell(decoded, &instruction);
            if (is_x86)
                describe_x86(handle, decoded, &instruction);
        } else {
            spell_bytes(bytes, &instruction);
        }
        ARRAY_PUSH(&all, instruction);
    }
    cs_free(decoded, 1);
    cs_close(&handle);
    return all;
}
