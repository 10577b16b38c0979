#include "record/drain/heap_scan.h"

// A second thread that exits meanwhile gets no answer, and goes with the process.
void heap_scan_start(struct heap_scan *scan, struct scanned_heap heap,
                     const struct leak_scan_request *request) {
    if (scan->running)
        return;
    *scan = (struct heap_scan){.running = leak_scan_start(request), .memory = request->memory};
    if (!scan->running)
        images_set_unscanned(heap.tasks, heap.process, "the recorder could not answer in time");
}

static void give_blocks(struct heap_scan *scan, struct scanned_heap heap) {
    scan->inventory = heap_stream_inventory(heap.stream);
    scan->inventory.is_partial |= images_has_blind_spot(heap.tasks, heap.process);
    MAP_EACH (entry, heap.reallocating)
        ARRAY_PUSH(&scan->inventory.moving, entry->key << 8 >> 8);
    leak_scan_give(scan->running, &scan->inventory);
}

void heap_scan_advance(struct heap_scan *scan, struct scanned_heap heap) {
    enum leak_scan_stage stage = scan->running ? leak_scan_stage(scan->running) : LEAK_SCAN_BUSY;
    if (stage == LEAK_SCAN_DONE) {
        heap_scan_finish(scan, heap);
    } else if (stage == LEAK_SCAN_HAS_STOPPED_THREADS && !scan->had_stopped_threads) {
        scan->had_stopped_threads = true;
        wire_ring_doorbell(scan->memory);
    } else if (stage != LEAK_SCAN_BUSY) {
        give_blocks(scan, heap);
    }
}

void heap_scan_finish(struct heap_scan *scan, struct scanned_heap heap) {
    if (!scan->running)
        return;
    const char *failure = leak_scan_finish(scan->running);
    if (failure)
        images_set_unscanned(heap.tasks, heap.process, failure);
    else if (scan->inventory.allocations)
        heap_stream_add_scan(heap.stream, &scan->inventory);
    heap_inventory_free(&scan->inventory);
    *scan = (struct heap_scan){0};
}
