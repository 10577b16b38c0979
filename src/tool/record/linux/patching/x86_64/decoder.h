// Steps through instructions.
#pragma once

#include <capstone/capstone.h>

enum { CALL = 0xe8, JUMP = 0xe9, LONGEST_INSTRUCTION = 15, TRAP = 0xcc };

struct decoder {
    csh handle;
    cs_insn *instruction;
    const uint8_t *next;
    size_t left;
    uint64_t address;
};

struct decoder decoder_open(const uint8_t *code, size_t size, uint64_t address);
// NULL at the end, and at bytes that are not understood.
const cs_insn *decode(struct decoder *decoder);
void decoder_close(struct decoder *decoder);

static inline void rewind_to(struct decoder *decoder, const uint8_t *code, size_t size,
                             uint64_t address) {
    decoder->next = code, decoder->left = size, decoder->address = address;
}

// Of a branch whose destination is in the instruction, and else 0.
uint64_t destination_of(const struct decoder *decoder);
const cs_x86_op *relative_operand(const cs_insn *instruction);
// The low bits of a conditional jump's opcode, or -1.
int condition_of(const cs_insn *instruction);
