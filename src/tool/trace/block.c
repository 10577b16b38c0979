#include "trace/block.h"

#include "base/numbers.h"

#include <xxhash.h>

enum { HEADER_CHECKSUM_OFFSET = BLOCK_HEADER_BYTES - 4 };

static void put_le(uint8_t **out, uint64_t value, unsigned bytes) {
    for (unsigned i = 0; i < bytes; i++)
        *(*out)++ = (uint8_t)(value >> 8 * i);
}

static uint64_t get_le(const uint8_t **in, unsigned bytes) {
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++)
        value |= (uint64_t) * (*in)++ << 8 * i;
    return value;
}

void file_header_encode(uint8_t out[FILE_HEADER_BYTES]) {
    for (unsigned i = 0; i < FILE_MAGIC_BYTES; i++)
        *out++ = (uint8_t)FILE_MAGIC[i];
    put_le(&out, TRACE_FORMAT_VERSION, 4);
    put_le(&out, 0, 4);
}

uint32_t file_header_version(const uint8_t in[FILE_HEADER_BYTES]) {
    in += FILE_MAGIC_BYTES;
    return (uint32_t)get_le(&in, 4);
}

uint32_t block_checksum(const void *data, size_t size) {
    return (uint32_t)XXH3_64bits(data, size);
}

void block_header_encode(const struct block_header *header, uint8_t out[BLOCK_HEADER_BYTES]) {
    uint8_t *next = out;
    for (unsigned i = 0; i < BLOCK_MARKER_BYTES; i++)
        *next++ = (uint8_t)BLOCK_MARKER[i];
    put_le(&next, header->type, 2);
    put_le(&next, header->flags, 2);
    put_le(&next, header->size, 4);
    put_le(&next, header->track, 4);
    put_le(&next, header->count, 8);
    put_le(&next, (uint64_t)header->first_ns, 8);
    put_le(&next, (uint64_t)header->last_ns, 8);
    put_le(&next, header->checksum, 4);
    put_le(&next, block_checksum(out, HEADER_CHECKSUM_OFFSET), 4);
}

bool block_header_is_sound(const struct block_header *header) {
    return header->size <= BLOCK_MAX_BYTES && header->count <= BLOCK_MAX_COUNT &&
           header->first_ns > -TRACE_TIME_LIMIT && header->first_ns <= header->last_ns &&
           header->last_ns < TRACE_TIME_LIMIT;
}

bool block_header_decode(const uint8_t in[BLOCK_HEADER_BYTES], struct block_header *header) {
    if (memcmp(in, BLOCK_MARKER, BLOCK_MARKER_BYTES) != 0)
        return false;
    const uint8_t *next = in + BLOCK_MARKER_BYTES;
    header->type = (uint16_t)get_le(&next, 2);
    header->flags = (uint16_t)get_le(&next, 2);
    header->size = (uint32_t)get_le(&next, 4);
    header->track = (uint32_t)get_le(&next, 4);
    header->count = get_le(&next, 8);
    header->first_ns = (int64_t)get_le(&next, 8);
    header->last_ns = (int64_t)get_le(&next, 8);
    header->checksum = (uint32_t)get_le(&next, 4);
    return get_le(&next, 4) == block_checksum(in, HEADER_CHECKSUM_OFFSET) &&
           block_header_is_sound(header);
}

void block_cover(struct block_header *header, int64_t first_ns, int64_t last_ns) {
    header->first_ns = min_i64(header->first_ns, first_ns);
    header->last_ns = max_i64(header->last_ns, last_ns);
}
