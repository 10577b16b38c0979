#include "record/memory_watch.h"

// The working set is not split, so --memory is refused.
bool resident_parts_measure(struct memory_subject *subject, struct trace_memory *row) {
    (void)subject, (void)row;
    return false;
}
