// The BPF program of one uprobe, and the records that it writes. An event alone would report one
// thread, and no memory; and a child cannot inherit it.
#pragma once

#include "wire/probes.h"

#include <sys/stat.h>

enum { UPROBE_STACK_POINTER, UPROBE_RETURN_ADDRESS, UPROBE_FIRST_VALUE };

struct uprobe_values {
    struct wire_operand operands[UPROBE_FIRST_VALUE + WIRE_MOST_OPERANDS];
    struct value_plan plans[MOST_PLANS]; // from the first value on
    size_t text_bytes;                   // the most that is kept of each string
};

struct uprobe_record {
    uint64_t monotonic_ns;
    uint32_t inner_tid, inner_pid;
    uint32_t pid, point;
    uint64_t words[UPROBE_FIRST_VALUE + WIRE_MOST_OPERANDS];
    uint8_t texts[];
};

struct uprobe_program {
    int ring, losses; // maps
    uint32_t pid, point;
    struct stat pid_namespace;
    const struct uprobe_values *values;
};

// Its descriptor, or a negative error.
int uprobe_program_load(const struct uprobe_program *program);

enum {
    UPROBE_PACKED_BYTES =
        WIRE_MOST_OPERANDS * (2 * CALL_MAX_NUMBER_BYTES + CALL_MAX_MARK_TEXT_BYTES)
};
// As the hooks would have, and ended by a NUL.
void uprobe_record_pack(const struct uprobe_record *record, const struct uprobe_values *values,
                        uint8_t packed[static UPROBE_PACKED_BYTES]);
