// A block's payload: columns of bytes, each compressed on its own. A packer or an unpacker is for
// one thread at a time. Unpacked columns point into the unpacker, and last until its next use.
#pragma once

#include "trace/block.h"

#include <zstd.h>

// Zero-initialised both are ready. Each serves one thread at a time and reuses its memory.
struct column_packer {
    ZSTD_CCtx *context;
    struct bytes compressed;
};

struct column_unpacker {
    ZSTD_DCtx *context;
    uint32_t skipped; // a bit for each column that is to be left empty
    struct bytes raw;
    // Columns that the block lacks are empty. Valid until the next block is unpacked.
    struct byte_reader columns[BLOCK_MAX_COLUMNS];
    size_t count;
};

// Replaces the content of `payload`. `noisy` has a bit for each column of measured times, in
// which a search for repeats costs both time and space.
void columns_pack(struct column_packer *packer, const struct bytes *columns, size_t count,
                  uint32_t noisy, struct bytes *payload);
void column_packer_free(struct column_packer *packer);

// False if the payload is malformed.
bool columns_unpack(struct column_unpacker *unpacker, const struct bytes *payload);
void column_unpacker_free(struct column_unpacker *unpacker);

// A bit for each empty column, from that much of the start of a payload.
enum { COLUMN_SIZES_BYTES = 5 * (BLOCK_MAX_COLUMNS + 1) };
uint32_t columns_find_empty(struct byte_reader payload);

size_t columns_size(const struct bytes *columns, size_t count);
void columns_clear(struct bytes *columns, size_t count);
void columns_free(struct bytes *columns, size_t count);
