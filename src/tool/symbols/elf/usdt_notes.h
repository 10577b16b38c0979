// The USDT probes that an ELF file describes, as <sys/sdt.h> and dtrace write them.
#pragma once

#include "symbols/elf/elf_file.h"

// Its texts last as long as the handle.
struct usdt_note {
    const char *provider, *name;
    const char *operands;        // as in "8@%rdi -4@16(%rsp)"
    uint64_t address, semaphore; // the latter may be 0
};

struct usdt_notes {
    struct usdt_note *items; // release with ARRAY_FREE()
    size_t count, capacity;
};

// In the order of their addresses.
struct usdt_notes usdt_notes_list(Elf *elf);
// The length of the operand with which the text starts. Those of Arm have spaces in brackets.
size_t usdt_operand_length(const char *operands);
