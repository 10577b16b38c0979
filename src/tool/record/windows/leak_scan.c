// No process pauses at its exit here, so a request can only come from overwritten memory.
#include "record/leak_scan.h"

struct leak_scan *leak_scan_start(const struct leak_scan_request *request) {
    (void)request;
    return NULL;
}

enum leak_scan_stage leak_scan_stage(const struct leak_scan *scan) {
    (void)scan;
    return LEAK_SCAN_DONE;
}

void leak_scan_give(struct leak_scan *scan, struct heap_inventory *inventory) {
    (void)scan, (void)inventory;
}

const char *leak_scan_finish(struct leak_scan *scan) {
    (void)scan;
    return NULL;
}
