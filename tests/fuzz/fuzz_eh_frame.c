// Finds functions in .eh_frame, and unwinds through them. An input has the sizes of .eh_frame_hdr
// and of .eh_frame in two bytes each, those sections, and a stack whose first words also serve as
// the registers.
#include "support.h"

#include "base/numbers.h"
#include "unwind/unwind.h"

enum { HEADER_ADDRESS = 0x2000, STACK_ADDRESS = 0x8000, MOST_FUNCTIONS = 16, MOST_STEPS = 16 };

static struct unwind_cache cache;

static struct unwind_bytes take_section(struct byte_reader *input, size_t size, uint64_t address) {
    size = min_u64(size, byte_reader_left(input));
    return (struct unwind_bytes){exact_copy(read_bytes(input, size), size), size, address};
}

static bool locate(void *table, uint64_t address, struct unwind_place *place) {
    *place = (struct unwind_place){*(struct unwind_table *)table, address};
    return address < STACK_ADDRESS;
}

// Returns a digest of the frames.
static uint64_t walk(const struct unwinder *unwinder, uint64_t ip, bool is_interrupted) {
    uint64_t registers[ARCH_REGISTER_COUNT] = {0};
    for (unsigned i = 0; i < ARCH_REGISTER_COUNT; i++)
        unwind_read(&unwinder->stack, STACK_ADDRESS + i * sizeof ip, &registers[i]);
    struct unwind_frame frame = {
        .at = {ip, STACK_ADDRESS, registers[ARCH_REGISTER_BP], registers[ARCH_REGISTER_BX]},
        .interrupted = is_interrupted,
        .all_registers = is_interrupted ? registers : NULL};
    uint64_t digest = 0;
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        struct unwind_frame callee = frame;
        if (unwind_step(unwinder, &frame, unwind_frame_address(&frame)) != UNWIND_STEPPED)
            break;
        CHECK(frame.at.sp > callee.at.sp || callee.interrupted || frame.interrupted);
        digest = (digest * 31 + frame.at.ip) * 31 + frame.at.sp;
    }
    return digest;
}

static void try_address(struct unwind_table *table, struct unwind_bytes stack, uint64_t address) {
    struct unwind_function function;
    if (unwind_table_find(table, address, &function))
        CHECK(address - function.start < function.size);
    unwind_is_outermost(&(struct unwind_place){*table, address});
    struct unwinder unwinder = {stack, &cache, locate, table};
    uint64_t uncached = walk(&unwinder, address, true);
    CHECK(walk(&unwinder, address, true) == uncached);
    walk(&unwinder, address + 1, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct byte_reader input = byte_reader_of(data, size);
    size_t header_size = read_fixed(&input, 2), frames_size = read_fixed(&input, 2);
    struct unwind_bytes header = take_section(&input, header_size, HEADER_ADDRESS);
    struct unwind_table table = {.entry_point = HEADER_ADDRESS};
    uint64_t address = unwind_table_read_header(&table, header) ? table.frames.address
                                                                : HEADER_ADDRESS + header.size;
    table.frames = take_section(&input, frames_size, address);
    struct unwind_bytes stack = take_section(&input, SIZE_MAX, STACK_ADDRESS);

    memset(&cache, 0, sizeof cache);
    struct unwind_index_entry entries[MOST_FUNCTIONS];
    size_t count = min_u64(unwind_table_list(&table, entries, MOST_FUNCTIONS), MOST_FUNCTIONS);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = address + (uint64_t)entries[i].function;
        try_address(&table, stack, start + 1);
        try_address(&table, stack, start + 7);
    }
    try_address(&table, stack, HEADER_ADDRESS);
    free((void *)header.data);
    free((void *)table.frames.data);
    free((void *)stack.data);
    return 0;
}
