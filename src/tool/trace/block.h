// The container: a file header, then blocks. docs/file-format.md describes the bytes.
#pragma once

#include "base/bytes.h"

enum {
    TRACE_FORMAT_VERSION = 1,
    FILE_HEADER_BYTES = 16,
    FILE_MAGIC_BYTES = 8,
    BLOCK_HEADER_BYTES = 48,
    BLOCK_MARKER_BYTES = 4,
    BLOCK_MAX_BYTES = 256 << 20,       // stored or unpacked
    BLOCK_MAX_COUNT = BLOCK_MAX_BYTES, // each thing takes a byte at least
    BLOCK_MAX_COLUMNS = 16,
};

#define FILE_MAGIC "\x89WEFT\r\n\x1a"
#define BLOCK_MARKER "wblk"

// Times stay this far from overflow, so that differences and sums of a few are safe.
#define TRACE_TIME_LIMIT (INT64_C(1) << 60)

// A length of time.
static inline int64_t read_span(struct byte_reader *column) {
    return (int64_t)(read_varint(column) % TRACE_TIME_LIMIT);
}

// Types below these are the tables of rows.h.
enum block_type {
    BLOCK_ZONES = 128,
    BLOCK_SITE_SUMMARY = 129, // of the zone block right before it
    BLOCK_TILE = 130,         // of the pyramid; `flags` is the log2 of its cells' width
    BLOCK_HEAP = 131,         // `track` is the process
    BLOCK_INDEX = 132,        // the headers of the blocks before it
    BLOCK_END = 255,          // `last_ns` is the end of the recording
};

enum {
    BLOCK_HAS_UNENDED_ZONES = 1,
    BLOCK_COVERS_ENDS = 1, // of rows: no event lasts beyond `last_ns`
};

struct block_header {
    uint16_t type, flags;
    uint32_t size;     // of the payload
    uint32_t track;    // that all of the block belongs to, or 0
    uint32_t checksum; // of the payload
    uint64_t count;    // of rows or zones
    int64_t first_ns, last_ns;
};

void file_header_encode(uint8_t out[FILE_HEADER_BYTES]);
uint32_t file_header_version(const uint8_t in[FILE_HEADER_BYTES]);

uint32_t block_checksum(const void *data, size_t size);
void block_header_encode(const struct block_header *header, uint8_t out[BLOCK_HEADER_BYTES]);
bool block_header_is_sound(const struct block_header *header);
// False if the bytes are no intact header.
bool block_header_decode(const uint8_t in[BLOCK_HEADER_BYTES], struct block_header *header);

// Widens the header's time range, which starts as BLOCK_EMPTY_RANGE.
#define BLOCK_EMPTY_RANGE .first_ns = INT64_MAX, .last_ns = INT64_MIN
void block_cover(struct block_header *header, int64_t first_ns, int64_t last_ns);
