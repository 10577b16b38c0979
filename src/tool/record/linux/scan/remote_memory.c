#include "record/linux/scan/remote_memory.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    WORD = sizeof(uint64_t),
    LINE_BYTES = 4096,
    MOST_LINES = 16 << 10,
    MOST_CACHED_BYTES = 4 * LINE_BYTES, // of one range
    BUFFER_BYTES = REMOTE_WINDOW_BYTES,
    PAGES_AT_ONCE = 8192,
};

#define PAGE_IS_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

static ssize_t read_some(uint32_t tid, uint64_t address, void *bytes, size_t size) {
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0);
}

bool remote_read(uint32_t tid, uint64_t address, void *bytes, size_t size) {
    return read_some(tid, address, bytes, size) == (ssize_t)size;
}

static size_t read_noting_end(struct remote_memory *memory, uint64_t address, void *bytes,
                              size_t size) {
    ssize_t got = read_some(memory->tid, address, bytes, size);
    memory->is_gone |= got < 0 && errno != EFAULT;
    return got < 0 ? 0 : (size_t)got;
}

struct remote_memory remote_memory_open(uint32_t tid, uint64_t small_bytes) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/pagemap", tid);
    uint64_t wanted = min_u64(2 * small_bytes, os_address_space_limit() / 64) / LINE_BYTES;
    size_t count = 64;
    while (count < min_u64(wanted, MOST_LINES))
        count *= 2;
    return (struct remote_memory){.tid = tid,
                                  .pagemap = open(path, O_RDONLY | O_CLOEXEC),
                                  .page_bytes = host_page_bytes(),
                                  .buffer = memory_resize(NULL, BUFFER_BYTES, 1),
                                  .line_count = count,
                                  .lines = memory_resize(NULL, count, LINE_BYTES),
                                  .line_addresses = memory_zeroed(count, WORD)};
}

static void visit_cached(struct remote_memory *memory, struct os_range range, remote_visitor *visit,
                         void *context) {
    for (uint64_t at = range.start, end; at < range.end; at = end) {
        uint64_t address = at - at % LINE_BYTES;
        size_t index = address / LINE_BYTES & (memory->line_count - 1);
        uint64_t *line = memory->lines + index * (LINE_BYTES / WORD);
        end = min_u64(range.end, address + LINE_BYTES);
        if (memory->line_addresses[index] != address + 1) {
            bool is_read = read_noting_end(memory, address, line, LINE_BYTES) == LINE_BYTES;
            memory->line_addresses[index] = is_read ? address + 1 : 0;
            if (!is_read)
                continue;
        }
        visit(context, line + (at - address) / WORD, (end - at) / WORD);
    }
}

static void visit_directly(struct remote_memory *memory, struct os_range range,
                           remote_visitor *visit, void *context) {
    memory->window = (struct os_range){0};
    for (uint64_t at = range.start; at < range.end && !memory->is_gone;) {
        size_t got =
            read_noting_end(memory, at, memory->buffer, min_u64(range.end - at, BUFFER_BYTES));
        visit(context, memory->buffer, got / WORD);
        at += got ? got : memory->page_bytes - at % memory->page_bytes;
    }
}

// Reading any other page would bring it in. Returns where the pages that were looked at end.
static uint64_t visit_touched(struct remote_memory *memory, struct os_range range,
                              remote_visitor *visit, void *context) {
    uint64_t entries[PAGES_AT_ONCE], page = memory->page_bytes, first = range.start / page;
    size_t count = min_u64((range.end - 1) / page + 1 - first, PAGES_AT_ONCE);
    bool is_known = pread(memory->pagemap, entries, count * WORD, (off_t)(first * WORD)) ==
                    (ssize_t)(count * WORD);
    for (size_t from = 0, to; from < count; from = to + 1) {
        for (to = from; to < count && (!is_known || entries[to] & PAGE_IS_PRESENT_OR_SWAPPED);)
            to++;
        struct os_range run = {max_u64(range.start, (first + from) * page),
                               min_u64(range.end, (first + to) * page)};
        visit_directly(memory, run, visit, context);
    }
    return (first + count) * page;
}

void remote_memory_visit(struct remote_memory *memory, struct os_range range, remote_visitor *visit,
                         void *context) {
    range.start += -range.start % WORD;
    range.end -= range.end % WORD;
    if (range.start >= range.end)
        return;
    if (range.start >= memory->window.start && range.end <= memory->window.end)
        visit(context, memory->buffer + (range.start - memory->window.start) / WORD,
              (range.end - range.start) / WORD);
    else if (range.end - range.start <= MOST_CACHED_BYTES && !memory->is_gone)
        visit_cached(memory, range, visit, context);
    else
        while (range.start < range.end && !memory->is_gone)
            range.start = visit_touched(memory, range, visit, context);
}

void remote_memory_preload(struct remote_memory *memory, struct os_range range) {
    uint64_t start = range.start + -range.start % WORD;
    size_t size = start < range.end ? min_u64(range.end - start, BUFFER_BYTES) : 0;
    memory->window =
        (struct os_range){start, start + read_noting_end(memory, start, memory->buffer, size)};
}

void remote_memory_close(struct remote_memory *memory) {
    if (memory->pagemap >= 0)
        close(memory->pagemap);
    free(memory->buffer);
    free(memory->lines);
    free(memory->line_addresses);
}
