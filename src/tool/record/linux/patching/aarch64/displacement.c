// Works out which instructions can make way for a jump.
#include "record/linux/patching/aarch64/branches.h"
#include "record/linux/patching/processor.h"

const uint16_t processor_elf_machine = EM_AARCH64;
const uint64_t processor_reach = 120 << 20;

static bool can_be_moved(uint32_t instruction) {
    bool is_literal_load = (instruction & 0x3b000000) == 0x18000000;
    return !is_literal_load &&
           !(a64_is_indirect(instruction) && a64_indirect_kind(instruction) != 2);
}

const char *displaced_code_find(const struct elf_file *file, const struct elf_function *function,
                                struct displaced_code *displaced) {
    uint8_t *code = function->size >= A64_BYTES
                        ? elf_file_read_loaded(file, function->address, function->size)
                        : NULL;
    if (!code)
        return "its extent is not known";
    uint8_t kept = a64_signs(a64_at(code)) || a64_is_bti(a64_at(code)) ? A64_BYTES : 0;
    *displaced = (struct displaced_code){.length = kept + A64_BYTES, .kept = kept};
    const char *obstacle = function->size < displaced->length ? "it is too short"
                           : !can_be_moved(a64_at(code + kept))
                               ? "its first instructions cannot be moved"
                               : NULL;
    for (size_t at = 0; !obstacle && at + A64_BYTES <= function->size; at += A64_BYTES) {
        uint64_t offset =
            a64_destination(a64_at(code + at), function->address + at) - function->address;
        displaced->is_reentered |= offset <= kept && !a64_is_bl(a64_at(code + at));
        if (displaced_code_is_entered_at(displaced, offset))
            obstacle = "it jumps back into its first instructions";
    }
    if (!obstacle)
        memcpy(displaced->bytes, code, displaced->length);
    free(code);
    return obstacle;
}

bool displaced_code_is_entered_at(const struct displaced_code *displaced, uint64_t offset) {
    return offset && offset < displaced->length;
}

// As in `mov x1, x30`.
bool displaced_code_takes_return_address(const struct displaced_code *displaced) {
    return (a64_at(displaced->bytes + displaced->kept) & ~UINT32_C(0x1f)) == 0xaa1e03e0;
}

bool function_calls_unknown_code(const struct elf_file *file, const struct elf_functions *all,
                                 const struct elf_function *function) {
    enum { MOST_FUNCTIONS = 200 };
    ARRAY(struct elf_function) reached = {0};
    ARRAY_PUSH(&reached, *function);
    struct map seen = {0};
    bool is_found = false;
    for (size_t i = 0; !is_found && i < reached.count && i < MOST_FUNCTIONS; i++) {
        struct elf_function next = reached.items[i];
        uint8_t *code = elf_file_read_loaded(file, next.address, next.size);
        for (size_t at = 0; code && !is_found && at + A64_BYTES <= next.size; at += A64_BYTES) {
            uint32_t instruction = a64_at(code + at);
            uint64_t destination = a64_destination(instruction, next.address + at);
            is_found = a64_is_indirect(instruction) && a64_indirect_kind(instruction) == 1;
            if (!destination || destination - next.address < next.size ||
                map_get(&seen, destination))
                continue;
            map_put(&seen, destination, 1);
            const struct elf_function *callee = elf_functions_at(all, destination);
            if (!(is_found =
                      !callee)) // what has no name is taken for a stub that leads to a library
                ARRAY_PUSH(&reached, *callee);
        }
        free(code);
    }
    map_free(&seen);
    ARRAY_FREE(&reached);
    return is_found;
}

void far_branches_visit(const uint8_t *code, size_t size, uint64_t address, branch_visitor *visit,
                        void *context) {
    for (size_t at = 0; at + A64_BYTES <= size; at += A64_BYTES)
        if (a64_destination(a64_at(code + at), address + at))
            visit(context, address + at, a64_destination(a64_at(code + at), address + at));
}

// A jump is no longer than a mark, so nothing can lead into it.
void computed_targets_visit(const struct elf_file *file, const GElf_Phdr *text, const uint8_t *code,
                            branch_visitor *visit, void *context) {
    (void)file, (void)text, (void)code, (void)visit, (void)context;
}

const char *displaced_code_find_at_mark(const struct elf_file *file,
                                        const struct mark_search *search, uint64_t *start,
                                        struct displaced_code *displaced) {
    uint8_t *code = elf_file_read_loaded(file, *start = search->mark, A64_BYTES);
    bool is_idle = code && a64_at(code) == A64_NOP;
    *displaced = (struct displaced_code){.length = A64_BYTES};
    if (is_idle)
        memcpy(displaced->bytes, code, A64_BYTES);
    free(code);
    return is_idle ? NULL : "the code around it is not understood";
}

bool function_exits_visit(const struct elf_file *file, const struct elf_function *function,
                          void (*visit)(void *context, uint64_t address, bool is_jump),
                          void *context) {
    uint8_t *code = elf_file_read_loaded(file, function->address, function->size);
    for (size_t at = 0; code && at + A64_BYTES <= function->size; at += A64_BYTES) {
        uint32_t instruction = a64_at(code + at);
        if (a64_is_b(instruction)
                ? a64_destination(instruction, at) >= function->size
                : a64_is_indirect(instruction) && a64_indirect_kind(instruction) == 2)
            visit(context, function->address + at, a64_is_b(instruction));
    }
    bool is_read = code && function->size;
    free(code);
    return is_read;
}
