#include "record/linux/perf/records.h"

#include "base/numbers.h"

#include <string.h>

enum { IN_INTERRUPT = 0x08, IN_SOFTIRQ = 0x10 }; // TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ

// PERF_SAMPLE_RAW, and the fields with which every tracepoint starts.
struct tracepoint_data {
    uint32_t size; // of the rest, which is padded to whole words
    struct {
        uint16_t id;
        uint8_t flags, preemption_count;
        uint32_t kernel_tid; // of the running thread, in the initial pid namespace
    } header;
};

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

static const uint64_t *parse_tracepoint(const uint64_t *word, uint32_t *kernel_tid) {
    const struct tracepoint_data *data = (const void *)word;
    *kernel_tid = data->header.kernel_tid;
    return word + (sizeof data->size + data->size) / sizeof *word;
}

static const uint64_t *parse_registers(const uint64_t *word, struct stack_copy *copy) {
    uint64_t abi = *word++;
    copy->has_registers = abi != PERF_SAMPLE_REGS_ABI_NONE;
    copy->is_native = abi == PERF_SAMPLE_REGS_ABI_64;
    for (unsigned i = 0; copy->has_registers && i < ARCH_REGISTER_COUNT; i++)
        copy->registers[arch_perf_register(i)] = *word++;
    return word;
}

static const uint64_t *past_period(const struct ring *ring,
                                   const struct perf_event_header *header) {
    return (const uint64_t *)(record_origin(header) + 1) + (ring->site && !ring->event.period);
}

uint64_t record_parse_period(const struct ring *ring, const struct perf_event_header *header) {
    return ring->event.period ? ring->event.period : past_period(ring, header)[-1];
}

struct stack_copy record_parse_place(const struct ring *ring,
                                     const struct perf_event_header *header) {
    struct stack_copy copy = {0};
    parse_kernel_frames(past_period(ring, header), &copy);
    copy.kernel_count = min_u64(copy.kernel_count, 1);
    if (copy.kernel_count &&
        (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
        copy = (struct stack_copy){.has_registers = true,
                                   .registers = {[ARCH_REGISTER_IP] = *copy.kernel_addresses}};
    return copy;
}

struct stack_copy record_parse_stack(const struct ring *ring,
                                     const struct perf_event_header *header, uint32_t *kernel_tid) {
    struct stack_copy copy = {0};
    const uint64_t *word = parse_kernel_frames(past_period(ring, header), &copy);
    if (kernel_tid)
        word = parse_tracepoint(word, kernel_tid);
    word = parse_registers(word, &copy);
    // The room that was reserved for the stack is followed by how much of it was filled.
    uint64_t room = *word++;
    copy.memory = (const void *)word;
    copy.memory_size = room ? min_u64(room, word[room / sizeof *word]) : 0;
    return copy;
}

struct wakeup record_parse_wakeup(const struct perf_event_header *header, uint32_t woken_offset) {
    const struct tracepoint_data *data = (const void *)(record_origin(header) + 1);
    struct wakeup wakeup = {.by_interrupt = data->header.flags & (IN_INTERRUPT | IN_SOFTIRQ)};
    if (woken_offset + sizeof wakeup.kernel_tid <= data->size)
        memcpy(&wakeup.kernel_tid, (const char *)&data->header + woken_offset,
               sizeof wakeup.kernel_tid);
    return wakeup;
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
