#include "trace/file_index.h"

enum { TYPES, FLAGS, SIZES, TRACKS, COUNTS, FIRST_TIMES, SPANS, CHECKSUMS };

void file_index_add(struct file_index *index, const struct block_header *header) {
    const uint64_t fields[FILE_INDEX_COLUMNS] = {
        [TYPES] = header->type,
        [FLAGS] = header->flags,
        [SIZES] = header->size,
        [TRACKS] = header->track,
        [COUNTS] = header->count,
        [FIRST_TIMES] = zigzag_encode(header->first_ns - index->time_ns),
        [SPANS] = (uint64_t)(header->last_ns - header->first_ns),
        [CHECKSUMS] = header->checksum};
    for (size_t i = 0; i < FILE_INDEX_COLUMNS; i++)
        bytes_put_varint(&index->columns[i], fields[i]);
    index->bytes += BLOCK_HEADER_BYTES + header->size;
    index->time_ns = header->first_ns;
}

bool file_index_next(struct byte_reader *columns, int64_t *time_ns, struct block_header *header) {
    uint64_t fields[FILE_INDEX_COLUMNS];
    for (size_t i = 0; i < FILE_INDEX_COLUMNS; i++) {
        fields[i] = read_varint(&columns[i]);
        if (columns[i].failed)
            return false;
    }
    *time_ns = (int64_t)((uint64_t)*time_ns + (uint64_t)zigzag_decode(fields[FIRST_TIMES]));
    *header = (struct block_header){.type = (uint16_t)fields[TYPES],
                                    .flags = (uint16_t)fields[FLAGS],
                                    .size = (uint32_t)fields[SIZES],
                                    .track = (uint32_t)fields[TRACKS],
                                    .checksum = (uint32_t)fields[CHECKSUMS],
                                    .count = fields[COUNTS],
                                    .first_ns = *time_ns,
                                    .last_ns = (int64_t)((uint64_t)*time_ns + fields[SPANS])};
    return block_header_is_sound(header);
}
