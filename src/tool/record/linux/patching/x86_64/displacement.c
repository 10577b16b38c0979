// Moves the first instructions of a function elsewhere.
#include "base/map.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/patching/processor.h"

#include <capstone/capstone.h>
#include <stdatomic.h>

enum { CALL = 0xe8, JUMP = 0xe9, LONGEST_INSTRUCTION = 15, TRAP = 0xcc };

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

// A new handle builds its tables at first use, which takes longer than decoding most functions.
static _Atomic csh spare_handle;

static struct decoder decoder_open(const uint8_t *code, size_t size, uint64_t address) {
    struct decoder decoder = {atomic_exchange(&spare_handle, 0), NULL, code, code ? size : 0,
                              address};
    if (!decoder.handle && (cs_open(CS_ARCH_X86, CS_MODE_64, &decoder.handle) != CS_ERR_OK ||
                            cs_option(decoder.handle, CS_OPT_DETAIL, CS_OPT_ON) != CS_ERR_OK))
        memory_fail();
    if (!(decoder.instruction = cs_malloc(decoder.handle)))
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
    csh other = atomic_exchange(&spare_handle, decoder->handle);
    if (other)
        cs_close(&other);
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

static void put_copy(struct assembler *out, const struct decoder *decoder) {
    const cs_insn *instruction = decoder->instruction;
    const cs_x86_op *operand = relative_operand(instruction);
    uint8_t *distance = out->next + instruction->detail->x86.encoding.disp_offset;
    put(out, instruction->bytes, instruction->size);
    if (operand)
        memcpy(distance,
               &(int32_t){(int32_t)(decoder->address + (uint64_t)operand->mem.disp - out->address)},
               4);
}

// The callee returns into the function itself, where unwinders know their way.
static void put_call(struct assembler *out, const struct decoder *decoder, uint64_t destination) {
    enum { CALL_TO_JUMP = 0x30 }; // the bits of the ModRM byte in which they differ
    const cs_insn *call = decoder->instruction;
    uint8_t jump_bytes = destination ? WIRE_JUMP_BYTES : (uint8_t)call->size;
    PUT_BYTES(out, 0xff, 0x35, jump_bytes, 0, 0, 0); // push what follows the jump
    if (destination) {
        put_jump(out, destination);
    } else {
        uint8_t *modrm = out->next + call->detail->x86.encoding.modrm_offset;
        put_copy(out, decoder);
        *modrm ^= CALL_TO_JUMP;
    }
    put(out, &decoder->address, sizeof decoder->address);
}

// `destination` is where a branch leads now.
static void put_moved(struct assembler *out, const struct decoder *decoder, uint64_t destination) {
    const cs_insn *instruction = decoder->instruction;
    if (instruction->id == X86_INS_CALL) {
        put_call(out, decoder, destination);
    } else if (destination && instruction->id == X86_INS_JMP) {
        put_jump(out, destination);
    } else if (destination) {
        PUT_BYTES(out, 0x0f, 0x80 | (uint8_t)condition_of(instruction));
        put_distance(out, destination);
    } else {
        put_copy(out, decoder);
    }
}

// The first pass learns where each instruction comes to lie.
static void put_displaced(struct assembler *to, uint64_t entry,
                          const struct displaced_code *displaced) {
    const struct assembler start = *to;
    uint64_t moved_to[sizeof displaced->bytes] = {0};
    struct decoder decoder = decoder_open(NULL, 0, 0);
    for (int pass = 0; pass < 2; pass++) {
        struct assembler out = start;
        rewind_to(&decoder, displaced->bytes, displaced->length, entry);
        for (const cs_insn *instruction; (instruction = decode(&decoder));) {
            moved_to[instruction->address - entry] = out.address;
            uint64_t destination = destination_of(&decoder), inside = destination - entry;
            bool stays_inside =
                inside < displaced->length && moved_to[inside] && instruction->id != X86_INS_CALL;
            put_moved(&out, &decoder, stays_inside ? moved_to[inside] : destination);
        }
        put_jump(&out, entry + displaced->length);
        INVARIANT((size_t)(out.next - start.next) <= sizeof(struct wire_patch){0}.to_function);
        *to = out;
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

    put_displaced(&(struct assembler){patch->to_function, to_function}, entry, displaced);
}

// See trampolines.S for where r10 is parked.
size_t probe_assemble(struct bytes *area, const struct probe_places *places,
                      const struct displaced_code *displaced) {
    uint8_t code[64 + sizeof(struct wire_patch){0}.to_function];
    struct assembler out = {code, places->area + area->count};
    PUT_BYTES(&out, 0x4c, 0x89, 0x54, 0x24, 0xf0); // mov %r10, -16(%rsp)
    PUT_BYTES(&out, 0x49, 0xba);                   // movabs $hook, %r10
    put(&out, &places->hook, sizeof places->hook);
    PUT_BYTES(&out, 0xff, 0x25); // jmp *entrance(%rip)
    put_distance(&out, places->entrance);
    size_t function = area->count + (size_t)(out.next - code);
    PUT_BYTES(&out, 0x4c, 0x8b, 0x54, 0x24, 0xf0); // mov -16(%rsp), %r10
    put_displaced(&out, places->entry, displaced);
    bytes_put(area, code, (size_t)(out.next - code));
    return function;
}

void jump_assemble(uint8_t jump[WIRE_JUMP_BYTES], uint64_t entry, uint64_t destination) {
    put_jump(&(struct assembler){jump, entry}, destination);
}

// Any bytes that could be one count, which needs no decoding and misses none.
void far_branches_visit(const uint8_t *code, size_t size, uint64_t address,
                        void (*visit)(void *context, uint64_t from, uint64_t to), void *context) {
    for (size_t at = 1; at + WIRE_JUMP_BYTES <= size; at++) {
        if (code[at] != JUMP && code[at] != CALL && !(code[at - 1] == 0x0f && code[at] >> 4 == 8))
            continue;
        int32_t distance;
        memcpy(&distance, code + at + 1, sizeof distance);
        visit(context, address + at, address + at + WIRE_JUMP_BYTES + (uint64_t)(int64_t)distance);
    }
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

int argument_register(bool is_real, int index) {
    enum { XMM0 = 17, REALS = 8 };
    static const int integers[] = {5, 4, 1, 2, 8, 9};
    return is_real                           ? (index < REALS ? XMM0 + index : -1)
           : index < (int)COUNT_OF(integers) ? integers[index]
                                             : -1;
}
