// Runs a function's call frame instructions, to learn where its caller's registers are at one
// address. The CFA (canonical frame address) is the stack pointer as it was before the call.
#pragma once

#include "unwind/eh_frame.h"

enum cfi_kind {
    CFI_UNCHANGED,
    CFI_UNDEFINED,
    CFI_AT_CFA,        // stored at the CFA plus `number`
    CFI_IS_CFA,        // is the CFA plus `number`
    CFI_IS_REGISTER,   // is the register `base` plus `number`
    CFI_AT_EXPRESSION, // stored where the expression at offset `number` of .eh_frame says
    CFI_IS_EXPRESSION, // is what that expression gives
};

struct cfi_value {
    uint16_t kind; // enum cfi_kind
    uint16_t base;
    int32_t number;
};

enum cfi_column { CFI_IP, CFI_SP, CFI_BP, CFI_BX, CFI_OTHER, CFI_COLUMNS };

struct cfi_row {
    struct cfi_value cfa;
    struct cfi_value saved[CFI_COLUMNS];
};

// False if the instructions are damaged or of an unknown kind.
bool cfi_row_at(const struct unwind_function *function, uint64_t address, struct cfi_row *row);
