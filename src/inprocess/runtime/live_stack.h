// Takes the calling thread's stack, and appends it: by number if it has been seen before, and
// otherwise as a change to the last one that was spelled out.
#pragma once

#include "runtime/append.h"

// Appends a record with those fields and the stack of the callers of `origin`. False if it was
// dropped.
bool live_stack_append(struct writer *writer, enum wire_kind kind, const uint64_t *values,
                       uint32_t count, const struct arch_registers *origin);
// A shortcut for a block of the heap whose stack is a familiar one. It keeps `errno`. If it fails,
// live_stack_append() has to take over.
bool live_stack_append_block(struct writer *writer, enum wire_kind kind, uint64_t address,
                             uint64_t size, const struct arch_registers *origin);
// Likewise for a realloc.
bool live_stack_append_move(struct writer *writer, uint64_t old, uint64_t address, uint64_t size,
                            const struct arch_registers *origin);
// For a writer that has a new thread.
void live_stack_reset(struct writer *writer);
