// Decoded machine code. The disassembler lies in a higher layer, since not every build has one.
#pragma once

#include "trace/function_code.h"

enum instruction_flow {
    FLOW_ON, // to the next instruction
    FLOW_CALL,
    FLOW_BRANCH, // to its target, or on
    FLOW_JUMP,
    FLOW_RETURN,
};

enum { INSTRUCTION_TEXT_BYTES = 104 };

struct instruction {
    uint32_t offset; // in its function
    uint8_t size, flow;
    uint64_t target; // that a call or a jump names, or 0
    uint64_t data;   // an address in memory that it names, or 0
    char text[INSTRUCTION_TEXT_BYTES];
};

struct instructions {
    struct instruction *items; // release with ARRAY_FREE()
    size_t count, capacity;
};

enum assembly_syntax { SYNTAX_INTEL, SYNTAX_ATT };

struct code_reader {
    // Gives none if it does not know the machine.
    struct instructions (*disassemble)(const struct function_code *code,
                                       enum assembly_syntax syntax);
    // For code that the trace lacks: from the module's file, if the same build is here.
    bool (*load)(const struct trace_module *module, uint64_t offset, struct function_code *code);
};
