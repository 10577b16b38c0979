// Works out which instructions can make way for a jump.
#include "base/map.h"
#include "base/numbers.h"
#include "record/linux/patching/processor.h"
#include "record/linux/patching/x86_64/decoder.h"

const uint16_t processor_elf_machine = EM_X86_64;
const uint64_t processor_reach = INT32_MAX - (64 << 20);

static bool ends_the_flow(const cs_insn *instruction) {
    return instruction->id == X86_INS_JMP || instruction->id == X86_INS_RET;
}

// It becomes a push and a jump, so where it leads must not depend on the stack pointer.
static bool indirect_call_can_be_moved(const cs_insn *call) {
    const cs_x86_op *operand = call->detail->x86.operands;
    uint8_t modrm_at = call->detail->x86.encoding.modrm_offset;
    return modrm_at && modrm_at < call->size && call->bytes[modrm_at - 1] == 0xff &&
           (operand->type == X86_OP_MEM ? operand->mem.base : operand->reg) != X86_REG_RSP;
}

static bool can_be_moved(const struct decoder *decoder) {
    const cs_insn *instruction = decoder->instruction;
    if (destination_of(decoder))
        return instruction->id == X86_INS_JMP || instruction->id == X86_INS_CALL ||
               condition_of(instruction) >= 0;
    const cs_x86_op *operand = relative_operand(instruction);
    uint8_t at = instruction->detail->x86.encoding.disp_offset;
    return (instruction->id != X86_INS_CALL || indirect_call_can_be_moved(instruction)) &&
           (!operand ||
            (at + 4 <= instruction->size &&
             memcmp(instruction->bytes + at, &(int32_t){(int32_t)operand->mem.disp}, 4) == 0));
}

// How much longer an instruction can get by being moved.
enum { GROWTH_OF_BRANCH = 4, GROWTH_OF_CALL = 14 };

// Takes whole instructions up to `*length` bytes or beyond. A function that is shorter than the
// jump may have padding behind it. A call returns to the code that has stayed, so it must be the
// last.
static const char *take_instructions(struct decoder *decoder, const struct elf_function *function,
                                     uint64_t *length) {
    size_t moved_bytes = WIRE_JUMP_BYTES;
    for (bool has_ended = false, has_called = false;
         decoder->address < function->address + *length;) {
        bool is_beyond = decoder->address >= function->address + function->size;
        const cs_insn *instruction = decode(decoder);
        if (is_beyond && !(instruction && has_ended &&
                           (instruction->id == X86_INS_NOP || instruction->id == X86_INS_INT3)))
            return "it is too short";
        if (!instruction || has_called || !can_be_moved(decoder))
            return "its first instructions cannot be moved";
        has_ended |= ends_the_flow(instruction);
        has_called = instruction->id == X86_INS_CALL;
        moved_bytes += instruction->size + (has_called                ? GROWTH_OF_CALL
                                            : destination_of(decoder) ? GROWTH_OF_BRANCH
                                                                      : 0);
    }
    *length = decoder->address - function->address;
    return *length > sizeof(struct displaced_code){0}.bytes ||
                   moved_bytes > sizeof(struct wire_patch){0}.to_function
               ? "its first instructions cannot be moved"
               : NULL;
}

struct branch {
    uint64_t end, destination; // from the function's start
};

typedef ARRAY(struct branch) branch_list;

// Whether what lies at `table`, taken as distances from there or as addresses, leads into the jump.
static bool table_leads_to_start(const struct elf_file *file, const struct elf_function *function,
                                 uint64_t table) {
    enum { MOST_BYTES = 16 << 10 };
    uint64_t size = MOST_BYTES;
    uint8_t *bytes = NULL;
    for (; size >= sizeof(uint64_t) && !(bytes = elf_file_read_loaded(file, table, size));)
        size /= 2;
    bool does = table - function->address - 1 < WIRE_JUMP_BYTES - 1;
    for (size_t width = 4; bytes && width <= 8; width *= 2) {
        for (size_t at = 0; at + width <= size; at += width) {
            int32_t distance;
            uint64_t address = 0;
            memcpy(&distance, bytes + at, sizeof distance);
            memcpy(&address, bytes + at, width);
            uint64_t offset =
                (width == 4 ? table + (uint64_t)(int64_t)distance : address) - function->address;
            does |= offset && offset < WIRE_JUMP_BYTES;
            if (offset >= function->size && at > 16 * width) // some may lead to its cold part
                break;
        }
    }
    free(bytes);
    return does;
}

// Of a function that jumps to an address that it has computed.
static bool has_table_into_start(struct decoder *decoder, const struct elf_file *file,
                                 const struct elf_function *function) {
    for (const cs_insn *instruction; (instruction = decode(decoder));) {
        const cs_x86_op *operand = instruction->detail->x86.operands,
                        *relative = relative_operand(instruction);
        uint64_t table =
            instruction->id == X86_INS_LEA && relative
                ? decoder->address + (uint64_t)relative->mem.disp
            : instruction->id == X86_INS_JMP && operand->type == X86_OP_MEM && !relative
                ? (uint64_t)operand->mem.disp
                : 0;
        if (table && table_leads_to_start(file, function, table))
            return true;
    }
    return false;
}

// Those that lead to where instructions may be displaced. False if some code is not understood.
static bool list_branches(struct decoder *decoder, uint64_t start, branch_list *branches,
                          bool *has_computed_jump) {
    while (decode(decoder)) {
        *has_computed_jump |= decoder->instruction->id == X86_INS_JMP && !destination_of(decoder) &&
                              !relative_operand(decoder->instruction);
        struct branch branch = {decoder->address - start, destination_of(decoder) - start};
        if (branch.destination < sizeof(struct displaced_code){0}.bytes &&
            (branch.destination || decoder->instruction->id != X86_INS_CALL))
            ARRAY_PUSH(branches, branch);
    }
    return !decoder->left;
}

// Grows the displaced part until no branch leads into it from the rest.
static const char *displace(struct decoder *decoder, const uint8_t *code,
                            const struct elf_function *function, const branch_list *branches,
                            struct displaced_code *displaced) {
    uint64_t length = 0, wanted = WIRE_JUMP_BYTES;
    while (wanted > length) {
        rewind_to(decoder, code, function->size + LONGEST_INSTRUCTION + WIRE_JUMP_BYTES,
                  function->address);
        const char *obstacle = take_instructions(decoder, function, &wanted);
        if (obstacle)
            return length ? "it jumps back into its first instructions" : obstacle;
        length = wanted;
        ARRAY_EACH (branch, branches)
            if (branch->destination < length && (branch->destination || !displaced->is_reentered))
                wanted = max_u64(wanted, branch->end);
    }
    displaced->length = (uint8_t)length;
    memcpy(displaced->bytes, code, length);
    return NULL;
}

const char *displaced_code_find(const struct elf_file *file, const struct elf_function *function,
                                struct displaced_code *displaced) {
    size_t size = function->size + LONGEST_INSTRUCTION + WIRE_JUMP_BYTES;
    uint8_t *code = function->size ? elf_file_read_loaded(file, function->address, size) : NULL;
    if (!code)
        return "its extent is not known";
    struct decoder decoder = decoder_open(code, function->size, function->address);
    branch_list branches = {0};
    const char *obstacle = "it has instructions that are not understood";
    *displaced = (struct displaced_code){0};
    bool has_computed_jump = false;
    if (list_branches(&decoder, function->address, &branches, &has_computed_jump) &&
        (obstacle = displace(&decoder, code, function, &branches, displaced))) {
        displaced->is_reentered = true;
        obstacle = displace(&decoder, code, function, &branches, displaced);
    }
    rewind_to(&decoder, code, function->size, function->address);
    if (!obstacle && has_computed_jump && has_table_into_start(&decoder, file, function))
        obstacle = "a table of jumps leads into its first instructions";
    ARRAY_FREE(&branches);
    decoder_close(&decoder);
    free(code);
    return obstacle;
}

static uint64_t size_at(const struct elf_functions *all, uint64_t address) {
    enum { STUB_BYTES = 16 }; // what has no name is taken for a stub that leads to a library
    const struct elf_function *function = elf_functions_at(all, address);
    return function ? function->size : STUB_BYTES;
}

bool function_calls_unknown_code(const struct elf_file *file, const struct elf_functions *all,
                                 const struct elf_function *function) {
    enum { MOST_FUNCTIONS = 200 };
    ARRAY(uint64_t) reached = {0};
    struct map seen = {0};
    ARRAY_PUSH(&reached, function->address);
    bool is_found = false;
    for (size_t i = 0; !is_found && i < reached.count && i < MOST_FUNCTIONS; i++) {
        uint64_t start = reached.items[i], size = size_at(all, start);
        uint8_t *code = elf_file_read_loaded(file, start, size);
        struct decoder decoder = decoder_open(code, size, start);
        for (const cs_insn *instruction; !is_found && (instruction = decode(&decoder));) {
            uint64_t destination = destination_of(&decoder);
            if (!destination) {
                is_found = instruction->id == X86_INS_CALL ||
                           (instruction->id == X86_INS_JMP && relative_operand(instruction));
            } else if (destination - start >= size && !map_get(&seen, destination)) {
                map_put(&seen, destination, 1);
                ARRAY_PUSH(&reached, destination);
            }
        }
        decoder_close(&decoder);
        free(code);
    }
    map_free(&seen);
    ARRAY_FREE(&reached);
    return is_found;
}

bool displaced_code_takes_return_address(const struct displaced_code *displaced) {
    struct decoder decoder = decoder_open(displaced->bytes, displaced->length, 0);
    const cs_insn *first = decode(&decoder);
    if (first && first->id == X86_INS_ENDBR64)
        first = decode(&decoder);
    const cs_x86_op *source = first ? &first->detail->x86.operands[1] : NULL;
    bool does = first && (first->id == X86_INS_POP ||
                          (first->id == X86_INS_MOV && source->type == X86_OP_MEM &&
                           source->mem.base == X86_REG_RSP && !source->mem.disp));
    decoder_close(&decoder);
    return does;
}

bool displaced_code_is_entered_at(const struct displaced_code *displaced, uint64_t offset) {
    struct decoder decoder = decoder_open(displaced->bytes, displaced->length, 0);
    while (decoder.address < offset && decode(&decoder))
        continue;
    bool is = offset && offset < displaced->length && decoder.address == offset;
    decoder_close(&decoder);
    return is;
}

// What follows the end of the flow may be entered from a table of handlers, unless it is padding.
static bool is_straight(struct decoder *decoder, uint64_t end, const struct map *entered) {
    uint64_t start = decoder->address;
    bool has_ended = false;
    for (const cs_insn *instruction; decoder->address < end && (instruction = decode(decoder));) {
        if ((instruction->address > start && map_get(entered, instruction->address)) ||
            instruction->id == X86_INS_SYSCALL ||
            (has_ended && instruction->id != X86_INS_NOP && instruction->id != X86_INS_INT3))
            return false;
        has_ended |= ends_the_flow(instruction) || instruction->id == X86_INS_UD2 ||
                     strncmp(instruction->mnemonic, "ud", 2) == 0 || instruction->id == X86_INS_HLT;
    }
    return true;
}

static bool displace_from(struct decoder *decoder, const uint8_t *code,
                          const struct mark_search *search, uint64_t start,
                          struct displaced_code *displaced) {
    struct elf_function rest = {.address = start,
                                .size = search->around.address + search->around.size - start};
    size_t size = rest.size + LONGEST_INSTRUCTION + WIRE_JUMP_BYTES;
    uint64_t length = max_u64(WIRE_JUMP_BYTES, search->mark + 1 - start);
    code += start - search->around.address;
    rewind_to(decoder, code, size, start);
    if (take_instructions(decoder, &rest, &length))
        return false;
    *displaced = (struct displaced_code){.length = (uint8_t)length};
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): `code` has just been decoded
    memcpy(displaced->bytes, code, length);
    rewind_to(decoder, code, size, start);
    return is_straight(decoder, start + length, search->entered);
}

// The jump may take the place of instructions before the mark as well as after it.
const char *displaced_code_find_at_mark(const struct elf_file *file,
                                        const struct mark_search *search, uint64_t *start,
                                        struct displaced_code *displaced) {
    const struct elf_function *around = &search->around;
    size_t size = around->size + LONGEST_INSTRUCTION + WIRE_JUMP_BYTES;
    uint8_t *code = around->size ? elf_file_read_loaded(file, around->address, size) : NULL;
    struct decoder decoder = decoder_open(code, around->size, around->address);
    ARRAY(uint64_t) starts = {0};
    for (const cs_insn *instruction; (instruction = decode(&decoder));) {
        if (destination_of(&decoder))
            map_put(search->entered, destination_of(&decoder), 1);
        if (instruction->address >= search->lowest &&
            search->mark - instruction->address < LONGEST_INSTRUCTION + WIRE_JUMP_BYTES)
            ARRAY_PUSH(&starts, instruction->address);
    }
    bool is_understood = !decoder.left && starts.count && *ARRAY_LAST(&starts) == search->mark;
    bool is_found = false;
    for (size_t i = starts.count; is_understood && !is_found && i--;)
        is_found = displace_from(&decoder, code, search, *start = starts.items[i], displaced);
    ARRAY_FREE(&starts);
    decoder_close(&decoder);
    free(code);
    return is_found        ? NULL
           : is_understood ? "there is no room for a jump around it"
                           : "the code around it is not understood";
}

bool function_exits_visit(const struct elf_file *file, const struct elf_function *function,
                          void (*visit)(void *context, uint64_t address, bool is_jump),
                          void *context) {
    uint8_t *code = elf_file_read_loaded(file, function->address, function->size);
    struct decoder decoder = decoder_open(code, function->size, function->address);
    for (const cs_insn *instruction; (instruction = decode(&decoder));) {
        uint64_t destination = destination_of(&decoder);
        if (instruction->id == X86_INS_RET ||
            (instruction->id == X86_INS_JMP &&
             (destination ? destination - function->address >= function->size
                          : relative_operand(instruction) != NULL)))
            visit(context, instruction->address, instruction->id == X86_INS_JMP);
    }
    bool is_understood = code && function->size && !decoder.left;
    decoder_close(&decoder);
    free(code);
    return is_understood;
}
