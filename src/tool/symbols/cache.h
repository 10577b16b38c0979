// Keeps what is slow to read from one command to the next, in the user's cache folder.
// Safe to call from any thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The caller's own copy, which it may change. Zero-initialised it is empty.
struct cache_entry {
    void *bytes;
    size_t size;
};

// Empty unless it was stored with that name and version, and is intact.
struct cache_entry cache_open(const char *name, uint64_t version);
void cache_close(struct cache_entry *entry);

// Whether an entry of that size would be kept, so that one which would not is never made.
bool cache_takes(size_t size);
// Replaces any other version. A failure only means that the next command is slower.
void cache_store(const char *name, uint64_t version, const void *bytes, size_t size);
