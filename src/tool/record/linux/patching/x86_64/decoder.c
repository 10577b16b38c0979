#include "record/linux/patching/x86_64/decoder.h"

#include "base/memory.h"

#include <stdatomic.h>

// A new handle builds its tables at first use, which takes longer than decoding most functions.
static _Atomic csh spare_handle;

struct decoder decoder_open(const uint8_t *code, size_t size, uint64_t address) {
    struct decoder decoder = {atomic_exchange(&spare_handle, 0), NULL, code, code ? size : 0,
                              address};
    if (!decoder.handle && (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.handle) != CS_ERR_OK ||
                            cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON) != CS_ERR_OK))
        memory_fail();
    if (!(decoder.instruction = cs_malloc(decoder.handle)))
        memory_fail();
    return decoder;
}

const cs_insn *decode(struct decoder *decoder) {
    return cs_disasm_iter(decoder->handle, &decoder->next, &decoder->left, &decoder->address,
                          decoder->instruction)
               ? decoder->instruction
               : NULL;
}

void decoder_close(struct decoder *decoder) {
    cs_free(decoder->instruction, 1);
    csh other = atomic_exchange(&spare_handle, decoder->handle);
    if (other)
        cs_close(&other);
}

uint64_t destination_of(const struct decoder *decoder) {
    const cs_insn *instruction = decoder->instruction;
    const cs_x86_op *operand = instruction->detail->x86.operands;
    return cs_insn_group(decoder->handle, instruction, CS_GRP_BRANCH_RELATIVE) &&
                   operand->type == X86_OP_IMM
               ? (uint64_t)operand->imm
               : 0;
}

const cs_x86_op *relative_operand(const cs_insn *instruction) {
    const cs_x86 *parts = &instruction->detail->x86;
    for (const cs_x86_op *operand = parts->operands; operand < parts->operands + parts->op_count;
         operand++)
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return operand;
    return NULL;
}

int condition_of(const cs_insn *instruction) {
    const uint8_t *opcode = instruction->detail->x86.opcode;
    return opcode[0] >> 4 == 7                        ? opcode[0] & 15
           : opcode[0] == 0x0f && opcode[1] >> 4 == 8 ? opcode[1] & 15
                                                      : -1;
}
