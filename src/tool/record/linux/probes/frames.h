// What a module's unwind information says of its code.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

// Whether the stack is as at a function's entry. True also where nothing is said.
static inline bool has_no_frame_at(Dwarf_CFI *frames, uint64_t address) {
    Dwarf_Frame *frame;
    Dwarf_Op *operations;
    size_t count;
    if (!frames || dwarf_cfi_addrframe(frames, address, &frame) != 0)
        return true;
    bool does = dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1 &&
                operations->atom == DW_OP_bregx && operations->number2 <= sizeof(uint64_t);
    free(frame);
    return does;
}
