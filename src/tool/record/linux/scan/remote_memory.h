// Reads the memory of a process that stands still.
#pragma once

#include "os/os.h"

struct remote_memory {
    uint32_t tid;
    int pagemap;  // or -1
    bool is_gone; // a read has found that it is
    uint64_t page_bytes;
    uint64_t *buffer;
    struct os_range window; // what has been preloaded into it
    size_t line_count;      // of the cache: a power of two
    uint64_t *lines, *line_addresses;
};

typedef void remote_visitor(void *context, const uint64_t *words, size_t count);

// For a few bytes. False unless all could be read.
bool remote_read(uint32_t tid, uint64_t address, void *bytes, size_t size);

// `small_bytes` is about how much will be visited in small pieces.
struct remote_memory remote_memory_open(uint32_t tid, uint64_t small_bytes);
// Visits the aligned words of the range, except in pages that are unreadable or were never touched.
void remote_memory_visit(struct remote_memory *memory, struct os_range range, remote_visitor *visit,
                         void *context);
enum { REMOTE_WINDOW_BYTES = 256 << 10 };
// Reads a range of at most that size, which serves the visits within it until any other is made.
void remote_memory_preload(struct remote_memory *memory, struct os_range range);
void remote_memory_close(struct remote_memory *memory);
