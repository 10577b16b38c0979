// Machine code as instructions, and from files.
#pragma once

#include "trace/instructions.h"

struct instructions disassemble(const struct function_code *code, enum assembly_syntax syntax);

extern const struct code_reader local_code_reader;
