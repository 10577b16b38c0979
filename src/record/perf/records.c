#include "record/perf/records.h"

#include "base/numbers.h"

struct mmap2_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, file_offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        } file;
        struct {
            uint8_t size, reserved[3];
            uint8_t bytes[20];
        } build_id;
    };
    uint32_t protection, flags;
    char path[];
};

// Each of these takes the word at which its part starts, and returns the one after it.

static const uint64_t *parse_kernel_frames(const uint64_t *word, struct stack_copy *copy) {
    uint64_t count = *word++;
    const uint64_t *end = word + count;
    while (word < end && *word >= PERF_CONTEXT_MAX) // a marker, not an address
        word++;
    copy->kernel_addresses = word;
    copy->kernel_count = (size_t)(end - word);
    return end;
}

static const uint64_t *parse_registers(const uint64_t *word, struct stack_copy *copy) {
    uint64_t abi = *word++;
    copy->has_registers = abi != PERF_SAMPLE_REGS_ABI_NONE;
    copy->is_native = abi == PERF_SAMPLE_REGS_ABI_64;
    for (unsigned i = 0; copy->has_registers && i < ARCH_REGISTER_COUNT; i++)
        copy->registers[arch_perf_register(i)] = *word++;
    return word;
}

struct stack_copy record_parse_sample(const struct perf_event_header *header) {
    struct stack_copy copy = {0};
    const uint64_t *word = (const void *)(record_origin(header) + 1);
    word = parse_registers(parse_kernel_frames(word, &copy), &copy);
    // The room that was reserved for the stack is followed by how much of it was filled.
    uint64_t room = *word++;
    copy.memory = (const void *)word;
    copy.memory_size = room ? min_u64(room, word[room / sizeof *word]) : 0;
    return copy;
}

struct code_mapping record_parse_mapping(const struct perf_event_header *header) {
    const struct mmap2_record *record = (const void *)header;
    struct code_mapping mapping = {.pid = record->pid,
                                   .start = record->start,
                                   .end = record->start + record->size,
                                   .file_offset = record->file_offset,
                                   .path = record->path};
    if (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        mapping.build_id = build_id_of(
            record->build_id.bytes, min_u64(record->build_id.size, sizeof record->build_id.bytes));
    else
        mapping.inode = record->file.inode;
    return mapping;
}
