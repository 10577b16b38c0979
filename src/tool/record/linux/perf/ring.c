#include "record/linux/perf/ring.h"

#include "base/binary_heap.h"
#include "base/numbers.h"

#include "record/linux/perf/records.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// The kernel reads the tail for every record, so each store to it costs the program a cache miss.
enum { RELEASE_BYTES = 4 << 10 };

static int open_event(const struct perf_event_attr *attributes, int target, int cpu,
                      unsigned long flags) {
    // The kernel writes to it when it finds the size wrong.
    struct perf_event_attr copy = *attributes;
    return (int)syscall(SYS_perf_event_open, &copy, target, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_event_open(const struct perf_event_attr *attributes, uint32_t pid, int cpu) {
    return open_event(attributes, (int)pid, cpu, 0);
}

int perf_open_cpu_event(const struct perf_event_attr *attributes, int cgroup, int cpu) {
    return open_event(attributes, cgroup, cpu, cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP);
}

int perf_open_idle_event(bool includes_kernel) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .disabled = 1,
                                         .exclude_kernel = !includes_kernel};
    return perf_event_open(&attributes, 0, -1);
}

bool ring_map(struct ring *ring, uint64_t size) {
    INVARIANT(!ring->control && size && !(size & (size - 1)));
    size_t page = (size_t)getpagesize();
    // Writable, so that the kernel heeds `data_tail` and counts what does not fit.
    uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->control = (void *)memory;
    ring->data = memory + page;
    ring->size = size;
    return true;
}

void ring_skip_preemptions(const struct perf_event_attr *attributes, enum ring_kind kind, int fd) {
    if (kind == RING_WAIT_STACKS && attributes->type == PERF_TYPE_TRACEPOINT)
        ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "prev_state & 255");
}

void ring_close(struct ring *ring) {
    ARRAY_EACH (fd, &ring->thread_fds)
        close(*fd);
    ARRAY_FREE(&ring->thread_fds);
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    if (ring->wakeups_fd >= 0)
        close(ring->wakeups_fd);
    close(ring->fd);
}

// Pairs with the kernel's barrier: every record before the head is whole.
static uint64_t head_of(const struct ring *ring) {
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

uint64_t ring_unread_bytes(const struct ring *ring) {
    return head_of(ring) - ring->control->data_tail;
}

// Records are made of whole words, so no word wraps around.
static const void *word_at(const struct ring *ring, uint64_t position) {
    return ring->data + (position & (ring->size - 1));
}

// False if the cursor has no more records up to that time.
static bool read_time(struct ring_cursor *cursor, uint64_t until) {
    if (cursor->position == cursor->head)
        return false;
    const struct perf_event_header *header = word_at(cursor->ring, cursor->position);
    INVARIANT(header->size >= sizeof *header && header->size % sizeof(uint64_t) == 0);
    INVARIANT(header->size <= cursor->head - cursor->position);
    const uint64_t *stamp = word_at(cursor->ring, cursor->position + record_time_offset(header));
    cursor->time = *stamp;
    return cursor->time <= until;
}

static int compare_cursors(const void *first, const void *second) {
    return COMPARE(((const struct ring_cursor *)first)->time,
                   ((const struct ring_cursor *)second)->time);
}

void ring_merger_start(struct ring_merger *merger, struct ring *rings, size_t count,
                       uint64_t time) {
    INVARIANT(!merger->heap.count && !merger->has_lent);
    merger->until = time;
    for (struct ring *ring = rings; ring < rings + count; ring++) {
        struct ring_cursor cursor = {0, ring->control->data_tail, head_of(ring), ring};
        INVARIANT(cursor.head - cursor.position <= ring->size);
        if (read_time(&cursor, time))
            ARRAY_PUSH(&merger->heap, cursor);
    }
    ARRAY_SORT(&merger->heap, compare_cursors);
}

static void pass_first_record(struct ring_merger *merger) {
    struct ring_cursor *cursor = merger->heap.items;
    const struct perf_event_header *header = word_at(cursor->ring, cursor->position);
    uint64_t before = cursor->position;
    cursor->position += header->size;
    bool has_more = read_time(cursor, merger->until);
    // Release: our reads are over before the kernel sees that it may write there again.
    if (!has_more || before / RELEASE_BYTES != cursor->position / RELEASE_BYTES)
        __atomic_store_n(&cursor->ring->control->data_tail, cursor->position, __ATOMIC_RELEASE);
    if (!has_more)
        *cursor = merger->heap.items[--merger->heap.count];
    binary_heap_sift_down(cursor, merger->heap.count, sizeof *cursor, compare_cursors);
}

static const void *in_one_piece(struct ring_merger *merger, const struct ring_cursor *cursor) {
    const struct ring *ring = cursor->ring;
    const struct perf_event_header *header = word_at(ring, cursor->position);
    size_t before_end = ring->size - (cursor->position & (ring->size - 1));
    if (header->size <= before_end)
        return header;
    ARRAY_RESERVE(&merger->joined, header->size / sizeof(uint64_t));
    memcpy(merger->joined.items, header, before_end);
    memcpy((char *)merger->joined.items + before_end, ring->data, header->size - before_end);
    return merger->joined.items;
}

const struct perf_event_header *ring_merger_next(struct ring_merger *merger, struct ring **ring) {
    if (merger->has_lent)
        pass_first_record(merger);
    merger->has_lent = merger->heap.count > 0;
    if (!merger->has_lent)
        return NULL;
    *ring = merger->heap.items->ring;
    return in_one_piece(merger, merger->heap.items);
}

void ring_merger_free(struct ring_merger *merger) {
    ARRAY_FREE(&merger->heap);
    ARRAY_FREE(&merger->joined);
}
