// The functions that a JIT compiler has announced in a perf map or a jitdump, each from its time
// on. Zero-initialised it is empty. One thread at a time.
#pragma once

#include "base/interner.h"
#include "symbols/debug_frames.h"

struct jit_line {
    uint64_t offset; // in its function
    const char *file;
    uint32_t line;
};

struct jit_function {
    uint64_t start, size;
    int64_t since_ns;
    const char *name;
    uint32_t first_line, line_count; // in `lines`
    uint64_t code_at;                // where the dump has its bytes, or 0
};

struct jit_link {
    uint32_t function, next; // from 1, or 0 after the oldest
};

struct jit_symbols {
    ARRAY(struct jit_function) functions;
    ARRAY(struct jit_line) lines;
    ARRAY(struct jit_link) links;
    struct map newest_links_by_page;
    struct interner strings;
    // Of the dump: lines come ahead of their function.
    bool has_header, has_own_clock, is_damaged;
    uint64_t read_bytes; // up to the end of the record that is being read
    uint64_t pending_start;
    uint32_t pending_lines;
};

struct jit_times {
    int64_t written_ns;          // of the file's last change
    int64_t now_ns;              // likewise by the caller's clock
    int64_t monotonic_offset_ns; // what that is ahead of CLOCK_MONOTONIC
};

// Each takes the next bytes of its file, and returns how many it has used. Pass the rest again once
// more has been written. What makes no sense is skipped.
size_t jit_symbols_read_map(struct jit_symbols *symbols, const void *bytes, size_t size,
                            struct jit_times times);
size_t jit_symbols_read_dump(struct jit_symbols *symbols, const void *bytes, size_t size,
                             struct jit_times times);

struct jit_match {
    const struct jit_function *function; // or NULL; valid until more is read
    uint32_t earlier;                    // how many others were there before
};

// A runtime announces code only after it has made it, so the first also counts before its time.
struct jit_match jit_symbols_find(const struct jit_symbols *symbols, uint64_t address,
                                  int64_t time_ns);
// Its strings last as long as `symbols`.
struct debug_frame jit_symbols_frame(const struct jit_symbols *symbols,
                                     const struct jit_function *function, uint64_t address);
void jit_symbols_free(struct jit_symbols *symbols);
