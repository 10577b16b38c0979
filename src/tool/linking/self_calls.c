#include "linking/self_calls.h"

#include "base/numbers.h"
#include "machine_code.h"
#include "plt.h"

enum { LONGEST_WRAPPER_BYTES = 64 << 10 };

// To be freed, or NULL.
static uint8_t *read_code(const struct elf_file *file, uint64_t address, uint64_t size) {
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            address - segment->p_vaddr < segment->p_filesz)
            return elf_file_read(file, address - segment->p_vaddr + segment->p_offset, size);
    return NULL;
}

// The GOT entry that a branch goes through, at once or by way of the PLT; 0 if there is none.
static uint64_t slot_of(const struct elf_file *file, struct arch_branch branch) {
    if (branch.is_indirect)
        return branch.address;
    uint8_t *stub = read_code(file, branch.address, ARCH_PLT_LONGEST_STUB);
    uint64_t slot = stub ? arch_plt_slot(stub, ARCH_PLT_LONGEST_STUB, branch.address) : 0;
    free(stub);
    return slot;
}

// Every byte is tried as the start of an instruction: a false one is unlikely to lead just here.
bool function_calls_itself(const struct linked_file *file, const struct definition *function) {
    bool is_short = function->is_function && function->size <= LONGEST_WRAPPER_BYTES;
    struct elf_file *source = is_short ? elf_file_open(file->path) : NULL;
    uint8_t *code = source ? read_code(source, function->address, function->size) : NULL;
    bool is_found = code && arch_is_endless_loop(code, function->size);
    for (uint64_t at = 0; code && !is_found && at < function->size; at++) {
        struct arch_branch branch =
            arch_branch_at(code + at, function->size - at, function->address + at);
        is_found = branch.address && (branch.address == function->address ||
                                      map_get_pointer(&file->names_by_slots,
                                                      slot_of(source, branch)) == function->name);
    }
    free(code);
    elf_file_close(source);
    return is_found;
}
