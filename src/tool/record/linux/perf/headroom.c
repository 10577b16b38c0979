#include "record/linux/perf/headroom.h"

#include <unistd.h>

static void add_placeholder(struct headroom *headroom, uint64_t size) {
    struct ring ring = {.fd = perf_open_idle_event(false), .wakeups_fd = -1};
    if (ring.fd < 0)
        return;
    ring_map(&ring, size);
    ARRAY_PUSH(&headroom->placeholders, ring);
}

bool headroom_reserve(struct headroom *headroom, uint64_t program_limit, uint64_t allowance) {
    if (!program_limit || allowance <= program_limit / 2)
        return false;
    uint64_t page = (uint64_t)getpagesize(), left = allowance - program_limit / 2;
    // A ring is a power of two and one more page.
    for (uint64_t size = UINT64_C(1) << 30; size >= page; size /= 2) {
        if (size + page <= left) {
            add_placeholder(headroom, size);
            left -= size + page;
        }
    }
    return true;
}

void headroom_release(struct headroom *headroom) {
    ARRAY_EACH (ring, &headroom->placeholders)
        ring_close(ring);
    ARRAY_FREE(&headroom->placeholders);
}
