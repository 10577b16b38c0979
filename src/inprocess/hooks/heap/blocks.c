#include "hooks/heap/heap.h"

void heap_record(const struct event *event) {
    keep_order_with_other_threads();
    weft_hook_record(event);
}

void heap_note_allocation(uint64_t bytes_left, void *block, size_t size) {
    if (!sampling_takes(bytes_left, size) || !block)
        return;
    heap_keep(block);
    struct arch_registers here = arch_registers_here();
    keep_order_with_other_threads();
    weft_hook_record_block(WIRE_MALLOC, (uintptr_t)block, size, &here);
}
