// Moves the first instructions of a function elsewhere.
#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/patching/processor.h"

#include <capstone/capstone.h>

enum { JUMP = 0xe9, LONGEST_INSTRUCTION = 15, TRAP = 0xcc };

const char *const processor_obstacle = NULL;
const uint16_t processor_elf_machine = EM_X86_64;
const uint64_t processor_reach = INT32_MAX - (64 << 20);

struct decoder {
    csh handle;
    cs_insn *instruction;
    const uint8_t *next;
    size_t left;
    uint64_t address;
};

static struct decoder decoder_open(const uint8_t *code, size_t size, uint64_t address) {
    struct decoder decoder = {.next = code, .left = code ? size : 0, .address = address};
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.handle) != CS_ERR_OK ||
        cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON) != CS_ERR_OK ||
        !(decoder.instruction = cs_malloc(decoder.handle)))
        memory_fail();
    return decoder;
}

// NULL at the end, and at bytes that are not understood.
static const cs_insn *decode(struct decoder *decoder) {
    return cs_disasm_iter(decoder->handle, &decoder->next, &decoder->left, &decoder->address,
                          decoder->instruction)
               ? decoder->instruction
               : NULL;
}

static void decoder_close(struct decoder *decoder) {
    cs_free(decoder->instruction, 1);
    cs_close(&decoder->handle);
}

// Of a branch whose destination is in the instruction, and else 0.
static uint64_t destination_of(const struct decoder *decoder) {
    const cs_insn *instruction = decoder->instruction;
    const cs_x86_op *operand = instruction->detail->x86.operands;
    return cs_insn_group(decoder->handle, instruction, CS_GRP_BRANCH_RELATIVE) &&
                   operand->type == X86_OP_IMM
               ? (uint64_t)operand->imm
               : 0;
}

static const cs_x86_op *relative_operand(const cs_insn *instruction) {
    const cs_x86 *parts = &instruction->detail->x86;
    for (const cs_x86_op *operand = parts->operands; operand < parts->operands + parts->op_count;
         operand++)
        if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
            return operand;
    return NULL;
}

// The low bits of a conditional jump's opcode, or -1.
static int condition_of(const cs_insn *instruction) {
    const uint8_t *opcode = instruction->detail->x86.opcode;
    return opcode[0] >> 4 == 7                        ? opcode[0] & 15
           : opcode[0] == 0x0f && opcode[1] >> 4 == 8 ? opcode[1] & 15
                                                      : -1;
}

static bool ends_the_flow(const cs_insn *instruction) {
    return instruction->id == X86_INS_JMP || instruction->id == X86_INS_RET;
}

static bool can_be_moved(const struct decoder *decoder) {
    const cs_insn *instruction = decoder->instruction;
    if (destination_of(decoder))
        return instruction->id == X86_INS_JMP || instruction->id == X86_INS_CALL ||
               condition_of(instruction) >= 0;
    const cs_x86_op *operand = relative_operand(instruction);
    uint8_t at = instruction->detail->x86.encoding.disp_offset;
    return instruction->id != X86_INS_CALL &&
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

// Those that lead to where instructions may be displaced. False if some code is not understood.
static bool list_branches(struct decoder *decoder, uint64_t start, branch_list *branches) {
    while (decode(decoder)) {
        struct branch branch = {decoder->address - start, destination_of(decoder) - start};
        if (branch.destination < sizeof(struct displaced_code){0}.bytes &&
            (branch.destination || decoder->instruction->id != X86_INS_CALL))
            ARRAY_PUSH(branches, branch);
    }
    return !decoder->left;
}

static void rewind_to(struct decoder *decoder, const uint8_t *code, size_t size, uint64_t address) {
    decoder->next = code, decoder->left = size, decoder->address = address;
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
    if (list_branches(&decoder, function->address, &branches) &&
        (obstacle = displace(&decoder, code, function, &branches, displaced))) {
        displaced->is_reentered = true;
        obstacle = displace(&decoder, code, function, &branches, displaced);
    }
    ARRAY_FREE(&branches);
    decoder_close(&decoder);
    free(code);
    return obstacle;
}

static uint64_t size_at(const struct elf_functions *all, uint64_t address) {
    enum { STUB_BYTES = 16 }; // what has no name is taken for a stub that leads to a library
    ARRAY_EACH (function, all)
        if (function->address == address)
            return function->size;
    return STUB_BYTES;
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

struct assembler {
    uint8_t *next;
    uint64_t address;
};

static void put(struct assembler *out, const void *bytes, size_t size) {
    memcpy(out->next, bytes, size);
    out->next += size;
    out->address += size;
}

#define PUT_BYTES(out, ...)                                                                        \
    put(out, (const uint8_t[]){__VA_ARGS__}, sizeof(const uint8_t[]){__VA_ARGS__})

// As the last part of an instruction.
static void put_distance(struct assembler *out, uint64_t destination) {
    put(out, &(int32_t){(int32_t)(destination - out->address - 4)}, 4);
}

static void put_jump(struct assembler *out, uint64_t destination) {
    PUT_BYTES(out, JUMP);
    put_distance(out, destination);
}

// The callee returns into the function itself, where unwinders know their way.
static void put_call(struct assembler *out, uint64_t destination, uint64_t return_address) {
    PUT_BYTES(out, 0xff, 0x35, WIRE_JUMP_BYTES, 0, 0, 0); // push what follows the jump
    put_jump(out, destination);
    put(out, &return_address, sizeof return_address);
}

// `destination` is where a branch leads now.
static void put_moved(struct assembler *out, const struct decoder *decoder, uint64_t destination) {
    const cs_insn *instruction = decoder->instruction;
    const cs_x86_op *operand = relative_operand(instruction);
    if (destination && instruction->id == X86_INS_CALL) {
        put_call(out, destination, decoder->address);
    } else if (destination && instruction->id == X86_INS_JMP) {
        put_jump(out, destination);
    } else if (destination) {
        PUT_BYTES(out, 0x0f, 0x80 | (uint8_t)condition_of(instruction));
        put_distance(out, destination);
    } else {
        uint8_t *distance = out->next + instruction->detail->x86.encoding.disp_offset;
        put(out, instruction->bytes, instruction->size);
        if (operand)
            memcpy(distance,
                   &(int32_t){
                       (int32_t)(decoder->address + (uint64_t)operand->mem.disp - out->address)},
                   4);
    }
}

// The first pass learns where each instruction comes to lie.
static void put_displaced(struct wire_patch *patch, uint64_t place,
                          const struct displaced_code *displaced) {
    uint64_t moved_to[sizeof displaced->bytes] = {0};
    struct decoder decoder = decoder_open(NULL, 0, 0);
    for (int pass = 0; pass < 2; pass++) {
        struct assembler out = {patch->to_function, place};
        rewind_to(&decoder, displaced->bytes, displaced->length, patch->entry);
        for (const cs_insn *instruction; (instruction = decode(&decoder));) {
            moved_to[instruction->address - patch->entry] = out.address;
            uint64_t destination = destination_of(&decoder), inside = destination - patch->entry;
            bool stays_inside =
                inside < displaced->length && moved_to[inside] && instruction->id != X86_INS_CALL;
            put_moved(&out, &decoder, stays_inside ? moved_to[inside] : destination);
        }
        put_jump(&out, patch->entry + displaced->length);
        INVARIANT(out.next <= patch->to_function + sizeof patch->to_function);
    }
    decoder_close(&decoder);
}

void patch_assemble(struct wire_patch *patch, uint64_t place, uint64_t entry,
                    const struct displaced_code *displaced, uint64_t hook, bool passes_function) {
    *patch = (struct wire_patch){.entry = entry};
    memset(patch, TRAP, offsetof(struct wire_patch, entry));
    memcpy(patch->displaced, displaced->bytes, WIRE_JUMP_BYTES);
    put_jump(&(struct assembler){patch->jump, entry}, place);

    uint64_t to_function = place + offsetof(struct wire_patch, to_function);
    struct assembler out = {patch->to_hook, place};
    if (passes_function) {
        PUT_BYTES(&out, 0x4c, 0x8d, 0x0d); // lea to_function(%rip), %r9
        put_distance(&out, to_function);
    }
    PUT_BYTES(&out, 0xff, 0x25, 0, 0, 0, 0); // jump to the address that follows
    put(&out, &hook, sizeof hook);

    put_displaced(patch, to_function, displaced);
}
