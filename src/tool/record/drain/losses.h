// Counts what was dropped or had to be mended, and writes it as few rows. One thread at a time.
#pragma once

#include "trace/writer.h"
#include "wire/layout.h"

// The first are those of enum wire_drop.
enum loss {
    LOSS_END_TIMES = WIRE_DROP_KINDS,
    LOSS_UNMATCHED_ENDS,
    LOSS_SKIPPED_ENDS,
    LOSS_TOO_DEEP,
    LOSS_STRAY_ANNOTATIONS,
    LOSS_CLOCK_STEPS,
    LOSS_OVERWRITTEN,
    LOSS_UNMATCHED_ASYNC,
    LOSS_KINDS,
};

// Zero-initialised it is empty.
struct losses {
    uint64_t counts[LOSS_KINDS];
    int64_t first_ns; // of those not yet written
    bool any;
    uint32_t drops_seen[WIRE_DROP_KINDS];
};

void losses_add(struct losses *losses, unsigned kind, uint64_t count, int64_t time_ns);
// Adds what writers have counted in `dropped` since the last call, unless it is not to be trusted.
// It is the group of kinds that starts at `first`.
void losses_take_drops(struct losses *losses, const uint32_t *dropped, unsigned first, bool trusted,
                       int64_t time_ns);
void losses_write(struct losses *losses, struct trace_writer *writer, uint32_t thread);
