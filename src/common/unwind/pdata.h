// Steps from a frame to its caller in x64 Windows code, by a module's .pdata and UNWIND_INFO.
//
// It allocates nothing, takes no lock and makes no system call. It reads only the stack and the
// image that it is given, whatever they hold, and builds on any system.
#pragma once

#include "unwind/cfi_reader.h"
#include "unwind/pe.h"

// As instructions and unwind codes number them, and in the order of a CONTEXT from Rax on.
enum { PDATA_BX = 3, PDATA_SP = 4, PDATA_BP = 5, PDATA_REGISTERS = 16 };

// Where the caller's registers are at one address, as offsets from the register `base`.
struct pdata_row {
    uint8_t base;
    bool is_described; // false where no entry covers the address, as in a leaf function
    // The caller was interrupted, and its stack pointer is saved 24 bytes after its `ip`.
    // Otherwise that pointer is the address of the word after the return address.
    bool is_machine_frame;
    uint16_t saved; // a bit for each register that has a place in `saved_at`
    int64_t return_at;
    int64_t saved_at[PDATA_REGISTERS];
};

struct pdata_frame {
    uint64_t ip;
    uint64_t registers[PDATA_REGISTERS];
    bool interrupted; // `ip` is the next instruction to run, rather than a return address
};

// An address inside the instruction that the frame is at.
static inline uint64_t pdata_frame_address(const struct pdata_frame *frame) {
    return frame->ip - !frame->interrupted;
}

// `rva` is that of pdata_frame_address(). Only an `interrupted` frame can be in an epilog, so only
// then is the code itself read. False if the tables are damaged or of an unknown version.
bool pdata_row_at(const struct pe_image *image, uint32_t rva, bool interrupted,
                  struct pdata_row *row);

// Makes the frame its caller, whose `ip` is 0 after a thread's entry. False, with the frame as it
// was, if the return address is not in `stack`. Machine frames may lead anywhere, also in a circle,
// so bound the number of steps.
bool pdata_apply(const struct pdata_row *row, const struct unwind_bytes *stack,
                 struct pdata_frame *frame);
