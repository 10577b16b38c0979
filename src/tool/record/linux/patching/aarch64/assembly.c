// Writes the code of patches and probes.
#include "record/linux/patching/aarch64/branches.h"
#include "record/linux/patching/processor.h"

enum { X5 = 5, X16 = 16, X17 = 17, X30 = 30 };

struct assembler {
    uint8_t *next;
    uint64_t address;
};

static void put(struct assembler *out, uint32_t instruction) {
    memcpy(out->next, &instruction, sizeof instruction);
    out->next += sizeof instruction;
    out->address += sizeof instruction;
}

static void put_jump(struct assembler *out, uint64_t destination) {
    put(out, A64_B | (uint32_t)((destination - out->address) / A64_BYTES & 0x3ffffff));
}

static void put_value(struct assembler *out, uint32_t into, uint64_t value) {
    for (uint32_t part = 0; part < 4; part++) // movz, then movk
        put(out, (part ? 0xf2800000 : 0xd2800000) | part << 21 |
                     (uint32_t)(value >> 16 * part & 0xffff) << 5 | into);
}

static void put_far_jump(struct assembler *out, uint64_t destination) {
    put_value(out, X17, destination);
    put(out, 0xd61f0000 | X17 << 5);
}

// A hook needs the plain return address.
static void put_unsigning(struct assembler *out, const struct displaced_code *displaced) {
    if (displaced->kept && a64_signs(a64_at(displaced->bytes)))
        put(out, a64_at(displaced->bytes) | 0x80);
}

// See trampolines.S for what the stack must hold.
static void put_mark(struct assembler *out, const struct probe_places *places,
                     const struct mark_place *mark) {
    put(out, 0xa9be47f0); // stp x16, x17, [sp, -32]!
    put_value(out, X16, mark->address + A64_BYTES);
    put(out, 0xa90143fe); // stp x30, x16, [sp, 16]
    put_value(out, X16, mark->hook);
    put_value(out, X17, (uintptr_t)places->stored.mark);
    put(out, 0xd63f0000 | X17 << 5); // blr
    put(out, 0xf9400bfe);            // ldr x30, [sp, 16]
    put(out, 0xa8c247f0);            // ldp x16, x17, [sp], 32
}

// A callee returns into the function itself, where unwinders know their way.
static void put_moved(struct assembler *out, uint32_t instruction, uint64_t address) {
    uint64_t destination = a64_destination(instruction, address);
    unsigned bits = a64_conditional_bits(instruction);
    if (a64_is_adr(instruction) || a64_is_adrp(instruction)) {
        put_value(out, instruction & 0x1f, a64_address(instruction, address));
    } else if (bits) {
        put(out, (instruction & ~(((UINT32_C(1) << bits) - 1) << 5)) | 2 << 5);
        put_jump(out, address + A64_BYTES);
    } else if (a64_is_bl(instruction)) {
        put_value(out, X30, address + A64_BYTES);
    } else if (!destination) {
        put(out, instruction);
    }
    if (destination)
        put_jump(out, destination);
}

static void put_displaced(struct assembler *out, const struct probe_places *places,
                          const struct displaced_code *displaced) {
    for (size_t at = 0; at < displaced->length; at += A64_BYTES) {
        for (size_t i = 0; i < places->mark_count; i++)
            if (places->marks[i].address == places->start + at)
                put_mark(out, places, &places->marks[i]);
        put_moved(out, a64_at(displaced->bytes + at), places->start + at);
    }
    put_jump(out, places->start + displaced->length);
}

struct wire_jump jump_assemble(uint64_t start, const struct displaced_code *displaced,
                               uint64_t destination) {
    struct wire_jump jump = {.place = start + displaced->kept};
    memcpy(jump.displaced, displaced->bytes + displaced->kept, WIRE_JUMP_BYTES);
    put_jump(&(struct assembler){jump.code, jump.place}, destination);
    return jump;
}

void patch_assemble(struct wire_patch *patch, uint64_t place, uint64_t entry,
                    const struct displaced_code *displaced, uint64_t hook, bool passes_function) {
    *patch = (struct wire_patch){.jump = jump_assemble(entry, displaced, place)};
    uint64_t to_function = place + offsetof(struct wire_patch, to_function);
    struct assembler out = {patch->to_hook, place};
    put_unsigning(&out, displaced);
    if (passes_function) // adr
        put(&out, 0x10000000 | (uint32_t)(to_function - out.address) / A64_BYTES << 5 | X5);
    put_far_jump(&out, hook);
    put_displaced(&(struct assembler){patch->to_function, to_function},
                  &(struct probe_places){.start = entry}, displaced);
}

uint64_t probe_assemble(struct bytes *area, const struct probe_places *places,
                        const struct displaced_code *displaced) {
    enum { OTHER_BYTES = 32 * A64_BYTES, MARK_BYTES = 17 * A64_BYTES };
    ARRAY_RESERVE(area, area->count + OTHER_BYTES + places->mark_count * MARK_BYTES);
    struct assembler out = {area->items + area->count, places->area + area->count};
    if (places->hook) {
        put_unsigning(&out, displaced);
        put_value(&out, X16, places->hook);
        put_far_jump(&out, (uintptr_t)places->stored.probe);
    }
    uint64_t function = out.address;
    put_displaced(&out, places, displaced);
    area->count = (size_t)(out.next - area->items);
    return function;
}
