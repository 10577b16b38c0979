// Writes the code of patches and probes.
#include "record/linux/patching/processor.h"
#include "record/linux/patching/x86_64/decoder.h"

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

// See trampolines.S for what the stack must hold.
static void put_mark(struct assembler *out, const struct probe_places *places,
                     const struct mark_place *mark) {
    PUT_BYTES(out, 0x48, 0x8d, 0x64, 0x24, 0x80); // lea -128(%rsp), %rsp
    for (uint64_t word = 0; word < 2; word++) {
        PUT_BYTES(out, 0xff, 0x35); // push
        put_distance(out, mark->words + word * sizeof word);
    }
    PUT_BYTES(out, 0xff, 0x15); // call
    put_distance(out, places->entrances + offsetof(struct wire_entrances, mark));
    PUT_BYTES(out, 0x48, 0x8d, 0xa4, 0x24, 0x90, 0, 0, 0); // lea 144(%rsp), %rsp
}

// The first pass learns where each instruction comes to lie.
static void put_displaced(struct assembler *to, const struct probe_places *places,
                          const struct displaced_code *displaced) {
    const struct assembler start = *to;
    uint64_t moved_to[sizeof displaced->bytes] = {0}, entry = places->start;
    struct decoder decoder = decoder_open(NULL, 0, 0);
    for (int pass = 0; pass < 2; pass++) {
        struct assembler out = start;
        rewind_to(&decoder, displaced->bytes, displaced->length, entry);
        for (const cs_insn *instruction; (instruction = decode(&decoder));) {
            moved_to[instruction->address - entry] = out.address;
            for (size_t i = 0; i < places->mark_count; i++)
                if (places->marks[i].address == instruction->address)
                    put_mark(&out, places, &places->marks[i]);
            uint64_t destination = destination_of(&decoder), inside = destination - entry;
            bool stays_inside =
                inside < displaced->length && moved_to[inside] && instruction->id != X86_INS_CALL;
            put_moved(&out, &decoder, stays_inside ? moved_to[inside] : destination);
        }
        put_jump(&out, entry + displaced->length);
        *to = out;
    }
    decoder_close(&decoder);
}

struct wire_jump jump_assemble(uint64_t start, const struct displaced_code *displaced,
                               uint64_t destination) {
    struct wire_jump jump = {.place = start};
    memcpy(jump.displaced, displaced->bytes, WIRE_JUMP_BYTES);
    put_jump(&(struct assembler){jump.code, start}, destination);
    return jump;
}

void patch_assemble(struct wire_patch *patch, uint64_t place, uint64_t entry,
                    const struct displaced_code *displaced, uint64_t hook, bool passes_function) {
    memset(patch, TRAP, sizeof *patch);
    patch->jump = jump_assemble(entry, displaced, place);

    uint64_t to_function = place + offsetof(struct wire_patch, to_function);
    struct assembler out = {patch->to_hook, place};
    if (passes_function) {
        PUT_BYTES(&out, 0x4c, 0x8d, 0x0d); // lea to_function(%rip), %r9
        put_distance(&out, to_function);
    }
    PUT_BYTES(&out, 0xff, 0x25, 0, 0, 0, 0); // jump to the address that follows
    put(&out, &hook, sizeof hook);

    out = (struct assembler){patch->to_function, to_function};
    put_displaced(&out, &(struct probe_places){.start = entry}, displaced);
    INVARIANT(out.address - to_function <= sizeof patch->to_function);
}

// See trampolines.S for where r10 is parked.
uint64_t probe_assemble(struct bytes *area, const struct probe_places *places,
                        const struct displaced_code *displaced) {
    enum { ENTRY_BYTES = 32, MARK_BYTES = 32 };
    ARRAY_RESERVE(area, area->count + ENTRY_BYTES + places->mark_count * MARK_BYTES +
                            sizeof(struct wire_patch){0}.to_function);
    struct assembler out = {area->items + area->count, places->area + area->count};
    uint64_t function = 0;
    if (places->hook) {
        PUT_BYTES(&out, 0x4c, 0x89, 0x54, 0x24, 0xf0); // mov %r10, -16(%rsp)
        PUT_BYTES(&out, 0x49, 0xba);                   // movabs $hook, %r10
        put(&out, &places->hook, sizeof places->hook);
        PUT_BYTES(&out, 0xff, 0x25); // jmp
        put_distance(&out, places->entrances + offsetof(struct wire_entrances, probe));
        function = out.address;
        PUT_BYTES(&out, 0x4c, 0x8b, 0x54, 0x24, 0xf0); // mov -16(%rsp), %r10
    }
    put_displaced(&out, places, displaced);
    area->count = (size_t)(out.next - area->items);
    return function;
}
