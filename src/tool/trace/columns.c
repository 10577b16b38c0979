#include "trace/columns.h"

enum { SMALLEST_WORTH_COMPRESSING = 32, NOISE_STRIDE = 4096, SHORTEST_REPEAT = 7 };
// At best, zstd stores a block of 128 KiB in four bytes.
enum { BEST_COMPRESSION = 32 << 10 };

// ZSTD_c_literalCompressionMode, by the name that it has outside zstd's experimental header.
#define LITERAL_COMPRESSION ZSTD_c_experimentalParam5

static void choose_effort(ZSTD_CCtx *context, bool noisy) {
    ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    // In a column of a few different values, shorter repeats are chance, and slow to encode.
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, SHORTEST_REPEAT);
    // Looking for repeats in noise costs more than all else. A huge stride leaves the work to the
    // entropy coder, which zstd would switch off with it unless told otherwise.
    if (noisy && !ZSTD_isError(ZSTD_CCtx_setParameter(context, LITERAL_COMPRESSION, 1)))
        ZSTD_CCtx_setParameter(context, ZSTD_c_targetLength, NOISE_STRIDE);
}

// The column itself if compression does not make it smaller.
static const struct bytes *compress(struct column_packer *packer, const struct bytes *column,
                                    bool noisy) {
    if (!packer->context)
        packer->context = ZSTD_createCCtx();
    if (column->count < SMALLEST_WORTH_COMPRESSING || !packer->context)
        return column;
    struct bytes *out = &packer->compressed;
    ARRAY_RESERVE(out, ZSTD_compressBound(column->count));
    choose_effort(packer->context, noisy);
    out->count =
        ZSTD_compress2(packer->context, out->items, out->capacity, column->items, column->count);
    return ZSTD_isError(out->count) || out->count >= column->count ? column : out;
}

void columns_pack(struct column_packer *packer, const struct bytes *columns, size_t count,
                  uint32_t noisy, struct bytes *payload) {
    INVARIANT(count <= BLOCK_MAX_COLUMNS);
    payload->count = 0;
    bytes_put_varint(payload, count);
    for (size_t i = 0; i < count; i++)
        bytes_put_varint(payload, columns[i].count);
    for (size_t i = 0; i < count; i++) {
        const struct bytes *stored = compress(packer, &columns[i], noisy >> i & 1);
        bytes_put_varint(payload, stored->count);
        bytes_put(payload, stored->items, stored->count);
    }
}

void column_packer_free(struct column_packer *packer) {
    ZSTD_freeCCtx(packer->context);
    ARRAY_FREE(&packer->compressed);
}

static bool unpack_column(struct column_unpacker *unpacker, struct byte_reader *payload,
                          uint8_t *out, size_t size) {
    size_t stored_size = read_varint(payload);
    const uint8_t *stored = read_bytes(payload, stored_size);
    if (!stored)
        return false;
    if (stored_size == size) {
        memcpy(out, stored, size);
        return true;
    }
    if (!unpacker->context)
        unpacker->context = ZSTD_createDCtx();
    return unpacker->context &&
           ZSTD_decompressDCtx(unpacker->context, out, size, stored, stored_size) == size;
}

// Columns past BLOCK_MAX_COLUMNS, which only a later version can have written, are passed over.
bool columns_unpack(struct column_unpacker *unpacker, const struct bytes *payload) {
    struct byte_reader reader = byte_reader_of(payload->items, payload->count);
    size_t sizes[BLOCK_MAX_COLUMNS] = {0}, total = 0;
    uint64_t count = read_varint(&reader);
    for (uint64_t i = 0; i < count && !reader.failed; i++) {
        uint64_t size = read_varint(&reader);
        if (size > BLOCK_MAX_BYTES - total)
            return false;
        if (i < BLOCK_MAX_COLUMNS)
            total += sizes[i] = size;
    }
    if (total / BEST_COMPRESSION > payload->count)
        return false;
    ARRAY_RESERVE(&unpacker->raw, total + 1);
    uint8_t *out = unpacker->raw.items;
    unpacker->count = count;
    for (size_t i = 0; i < BLOCK_MAX_COLUMNS; out += sizes[i++]) {
        if (i < count && unpacker->skipped >> i & 1) {
            read_bytes(&reader, read_varint(&reader));
            sizes[i] = 0;
        } else if (i < count && !unpack_column(unpacker, &reader, out, sizes[i])) {
            return false;
        }
        unpacker->columns[i] = byte_reader_of(out, sizes[i]);
    }
    return !reader.failed;
}

void column_unpacker_free(struct column_unpacker *unpacker) {
    ZSTD_freeDCtx(unpacker->context);
    ARRAY_FREE(&unpacker->raw);
}

uint32_t columns_find_empty(struct byte_reader payload) {
    uint32_t empty = 0;
    uint64_t count = read_varint(&payload);
    for (unsigned i = 0; i < BLOCK_MAX_COLUMNS; i++)
        empty |= (uint32_t)(i >= count || !read_varint(&payload)) << i;
    return payload.failed ? 0 : empty;
}

size_t columns_size(const struct bytes *columns, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += columns[i].count;
    return size;
}

void columns_clear(struct bytes *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        columns[i].count = 0;
}

void columns_free(struct bytes *columns, size_t count) {
    for (size_t i = 0; i < count; i++)
        ARRAY_FREE(&columns[i]);
}
