#include "convert/import/source.h"

#include "base/memory.h"
#include "base/utf16.h"
#include "convert/import/unpacker.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SHORT_WORD_BYTES = 9 };
enum encoding { UNDECIDED, UTF_8, UTF_16_LITTLE, UTF_16_BIG };

struct source {
    FILE *file;
    struct unpacker *unpacker;
    enum encoding encoding;
    uint32_t high_surrogate; // that waits for its other half, or 0
    size_t raw_size;
    bool has_peeked, has_peeked_raw, ends_lines_with_returns;
    char word[SHORT_WORD_BYTES]; // that was held back from the last chunk
    size_t word_size;
    struct chunk chunk;
    // Each has room for that word in front.
    uint8_t raw[SHORT_WORD_BYTES + SOURCE_CHUNK_BYTES + 1];
    uint8_t transcoded[SHORT_WORD_BYTES + SOURCE_CHUNK_BYTES * 2];
};

struct source *source_open(FILE *file, const char *path) {
    struct source *source = memory_zeroed(1, sizeof *source);
    source->file = file;
    source->unpacker = unpacker_open(file, path);
    return source;
}

FILE *source_file(const struct source *source) {
    return source->file;
}

bool source_read_raw(struct source *source, struct chunk *chunk, struct error *error) {
    char *raw = (char *)source->raw + SHORT_WORD_BYTES;
    if (!source->has_peeked_raw) {
        source->raw_size = SOURCE_CHUNK_BYTES;
        if (!unpacker_read(source->unpacker, raw, &source->raw_size, error))
            return false;
    }
    source->has_peeked_raw = false;
    raw[source->raw_size] = '\0';
    *chunk = (struct chunk){raw, source->raw_size};
    return true;
}

bool source_peek_raw(struct source *source, struct chunk *chunk, struct error *error) {
    return source->has_peeked_raw = source_read_raw(source, chunk, error);
}

// Without a byte order mark, UTF-16 shows by the zeroes in its first characters.
static enum encoding encoding_of(const uint8_t *bytes, size_t size) {
    if (memcmp(bytes, "\xff\xfe", 2) == 0 ||
        (size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
        return UTF_16_LITTLE;
    if (memcmp(bytes, "\xfe\xff", 2) == 0 ||
        (size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
        return UTF_16_BIG;
    return UTF_8;
}

static struct chunk transcode(struct source *source, const uint8_t *raw, size_t size) {
    uint8_t *start = source->transcoded + SHORT_WORD_BYTES, *out = start;
    size_t high_byte = source->encoding == UTF_16_LITTLE;
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)raw[i + high_byte] << 8 | raw[i + 1 - high_byte];
        out = utf16_put_unit(out, &source->high_surrogate, unit);
    }
    return (struct chunk){(char *)start, (size_t)(out - start)};
}

static void keep_words_whole(struct source *source, bool is_last) {
    struct chunk *chunk = &source->chunk;
    *chunk = (struct chunk){chunk->bytes - source->word_size, chunk->size + source->word_size};
    memcpy(chunk->bytes, source->word, source->word_size);
    for (source->word_size = 0; !is_last && source->word_size < SHORT_WORD_BYTES; chunk->size--) {
        unsigned char last = (unsigned char)chunk->bytes[chunk->size - 1];
        if (!isalpha(last) && last != '-')
            break;
        source->word_size++;
    }
    memcpy(source->word, chunk->bytes + chunk->size, source->word_size);
}

static bool fill(struct source *source, struct error *error) {
    static const char mark[] = "\xef\xbb\xbf";
    struct chunk *chunk = &source->chunk;
    if (!source_read_raw(source, chunk, error))
        return false;
    const uint8_t *raw = (const uint8_t *)chunk->bytes;
    size_t size = chunk->size;
    bool is_first = source->encoding == UNDECIDED;
    if (is_first)
        source->encoding = encoding_of(raw, size);
    if (source->encoding != UTF_8)
        *chunk = transcode(source, raw, size);
    keep_words_whole(source, size < SOURCE_CHUNK_BYTES);
    chunk->bytes[chunk->size] = '\0';
    if (is_first && strncmp(chunk->bytes, mark, strlen(mark)) == 0)
        *chunk = (struct chunk){chunk->bytes + strlen(mark), chunk->size - strlen(mark)};
    if (is_first)
        source->ends_lines_with_returns = !memchr(chunk->bytes, '\n', chunk->size);
    for (char *next = chunk->bytes; source->ends_lines_with_returns && (next = strchr(next, '\r'));)
        *next = next[1] == '\n' ? ' ' : '\n';
    return true;
}

bool source_read(struct source *source, struct chunk *chunk, struct error *error) {
    bool is_read = source->has_peeked || fill(source, error);
    source->has_peeked = false;
    *chunk = source->chunk;
    return is_read;
}

bool source_peek(struct source *source, struct chunk *chunk, struct error *error) {
    return source->has_peeked = source_read(source, chunk, error);
}

const char *source_shortfall(const struct source *source) {
    return unpacker_is_cut(source->unpacker)
               ? "the compressed file is cut short; what it holds was read"
               : NULL;
}

void source_close(struct source *source) {
    unpacker_close(source->unpacker);
    free(source);
}
