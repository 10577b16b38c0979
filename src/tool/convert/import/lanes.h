// Writes one thread's spans as zones. Zones must nest, so a span that overlaps another goes to an
// extra lane, which is a thread of its own in the trace.
#pragma once

#include "convert/import/importer.h"

// Zero-initialised but for `importer` it is ready.
struct lanes {
    struct importer *importer;
    ARRAY(struct lane) all;
    uint32_t extra_threads;
    uint64_t spans;
};

// Takes the spans of one thread in the sorter's order, with the trace's own times.
void lanes_add(struct lanes *lanes, struct item span, const char *text);
// Ends the thread's zones, and gets ready for the next thread.
void lanes_finish(struct lanes *lanes);
