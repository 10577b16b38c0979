#include "trace_mutator.h"

#include "../unit/random.h"
#include "support.h"

#include "base/numbers.h"
#include "trace/columns.h"

enum { ROOM_TO_GROW = 32 };

// libFuzzer's own mutations. Without libFuzzer nothing here is called.
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

struct piece {
    struct block_header header;
    struct bytes payload;
};

struct pieces {
    struct piece *items;
    size_t count, capacity;
};

static void add_piece(struct pieces *pieces, struct block_header header, const uint8_t *payload,
                      size_t size) {
    struct piece piece = {header, {0}};
    bytes_put(&piece.payload, payload, size);
    ARRAY_PUSH(pieces, piece);
}

static struct pieces split(const uint8_t *data, size_t size) {
    struct pieces pieces = {0};
    struct block_header header;
    for (size_t at = FILE_HEADER_BYTES; at + BLOCK_HEADER_BYTES <= size; at++) {
        size_t start = at + BLOCK_HEADER_BYTES;
        if (block_header_decode(data + at, &header) && header.size <= size - start) {
            add_piece(&pieces, header, data + start, header.size);
            at = start + header.size - 1;
        }
    }
    return pieces;
}

static void free_pieces(struct pieces *pieces) {
    ARRAY_EACH (piece, pieces)
        ARRAY_FREE(&piece->payload);
    ARRAY_FREE(pieces);
}

// Frees the pieces. Those that do not fit are left out.
static size_t join(struct pieces *pieces, struct choice choice, uint8_t *out, size_t max_size) {
    file_header_encode(out);
    memcpy(out + CHOICE_OFFSET, &choice, sizeof choice);
    size_t size = FILE_HEADER_BYTES;
    ARRAY_EACH (piece, pieces) {
        const struct bytes *payload = &piece->payload;
        if (size + BLOCK_HEADER_BYTES + payload->count > max_size)
            continue;
        piece->header.size = (uint32_t)payload->count;
        piece->header.checksum = block_checksum(payload->items, payload->count);
        block_header_encode(&piece->header, out + size);
        if (payload->count)
            memcpy(out + size + BLOCK_HEADER_BYTES, payload->items, payload->count);
        size += BLOCK_HEADER_BYTES + payload->count;
    }
    free_pieces(pieces);
    return size;
}

static uint64_t odd_number(uint64_t *random) {
    uint64_t power = UINT64_C(1) << random_below(random, 64);
    const uint64_t numbers[] = {random_below(random, 4),
                                random_below(random, 40),
                                random_next(random) % power,
                                -random_below(random, 3),
                                power - random_below(random, 3),
                                (TRACE_TIME_LIMIT << random_below(random, 3)) - 1 - power % 5};
    return numbers[random_below(random, COUNT_OF(numbers))];
}

static void change_bytes(struct bytes *bytes) {
    ARRAY_RESERVE(bytes, bytes->count + ROOM_TO_GROW);
    bytes->count = LLVMFuzzerMutate(bytes->items, bytes->count, bytes->count + ROOM_TO_GROW);
}

// Replaces one varint, or several so that their sum may overflow. The rows stay in step.
static struct bytes with_odd_numbers(struct byte_reader column, uint64_t *random) {
    struct bytes changed = {0};
    uint64_t number = odd_number(random);
    size_t kept = random_below(random, byte_reader_left(&column) + !byte_reader_left(&column));
    while (kept && column.next[kept - 1] >= 0x80)
        kept--;
    bytes_put(&changed, read_bytes(&column, kept), kept);
    for (uint64_t left = random_below(random, 4) ? 1 : 1 + random_below(random, 20); left; left--) {
        read_varint(&column);
        bytes_put_varint(&changed, number);
    }
    bytes_put(&changed, column.next, byte_reader_left(&column));
    return changed;
}

static void change_column(struct piece *piece, uint64_t *random) {
    static struct column_unpacker unpacker;
    static struct column_packer packer;
    if (!columns_unpack(&unpacker, &piece->payload) || !unpacker.count)
        return;
    size_t count = min_u64(unpacker.count, BLOCK_MAX_COLUMNS), chosen = random_below(random, count);
    bool is_by_number = random_below(random, 3);
    struct bytes columns[BLOCK_MAX_COLUMNS] = {{0}};
    for (size_t i = 0; i < count; i++) {
        const struct byte_reader *column = &unpacker.columns[i];
        if (i == chosen && is_by_number)
            columns[i] = with_odd_numbers(*column, random);
        else
            bytes_put(&columns[i], column->next, byte_reader_left(column));
    }
    if (!is_by_number)
        change_bytes(&columns[chosen]);
    columns_pack(&packer, columns, count, 0, &piece->payload);
    columns_free(columns, count);
}

static void change_header(struct block_header *header, uint64_t *random) {
    uint64_t number = odd_number(random);
    switch (random_below(random, 6)) {
    case 0:
        header->count = number;
        break;
    case 1:
        header->track = (uint32_t)number;
        break;
    case 2:
        header->flags = (uint16_t)number;
        break;
    case 3:
        header->type = (uint16_t)random_below(random, BLOCK_HEAP + 2);
        break;
    case 4:
        header->first_ns = (int64_t)number % TRACE_TIME_LIMIT;
        break;
    default:
        header->last_ns = (int64_t)number % TRACE_TIME_LIMIT;
    }
}

static void change_piece(struct pieces *pieces, uint64_t *random) {
    struct piece *piece = &pieces->items[random_below(random, pieces->count)];
    struct piece *other = &pieces->items[random_below(random, pieces->count)], kept = *piece;
    switch (random_below(random, 24)) {
    case 0:
        ARRAY_FREE(&piece->payload);
        memmove(piece, piece + 1,
                (size_t)(pieces->items + --pieces->count - piece) * sizeof *piece);
        break;
    case 1:
        add_piece(pieces, piece->header, piece->payload.items, piece->payload.count);
        break;
    case 2:
        *piece = *other;
        *other = kept;
        break;
    case 3:
        change_bytes(&piece->payload);
        break;
    case 4 ... 6:
        change_header(&piece->header, random);
        break;
    case 7 ... 10: // or the reader would refuse odd times
        block_cover(&piece->header, random_below(random, 2) ? 1 - TRACE_TIME_LIMIT : INT64_MAX,
                    TRACE_TIME_LIMIT - 1);
        change_column(piece, random);
        break;
    default:
        change_column(piece, random);
    }
}

static struct choice choose(struct choice inherited, uint64_t *random) {
    uint64_t bits = random_next(random);
    return inherited.is_made && bits % 3 == 0
               ? inherited
               : (struct choice){true, (uint8_t)(bits >> 8), (uint8_t)(bits >> 16),
                                 (uint8_t)(bits >> 24)};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    uint64_t random = seed;
    struct choice choice = choose(choice_of(data, size), &random);
    struct pieces pieces = split(data, size);
    for (uint64_t left = 1 + random_below(&random, 4); left && pieces.count; left--)
        change_piece(&pieces, &random);
    size = join(&pieces, choice, data, max_size);
    return random_below(&random, 50) ? size : LLVMFuzzerMutate(data, size, max_size);
}

// Adds some blocks of the second trace to the first.
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed) {
    uint64_t random = seed;
    struct pieces pieces = split(first, first_size), others = split(second, second_size);
    ARRAY_EACH (other, &others)
        if (!random_below(&random, 6))
            add_piece(&pieces, other->header, other->payload.items, other->payload.count);
    free_pieces(&others);
    if (pieces.count)
        change_piece(&pieces, &random);
    return join(&pieces, choose(choice_of(first, first_size), &random), out, max_size);
}
