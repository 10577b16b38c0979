// The text of a file in chunks of UTF-8, whatever its compression and encoding.
#pragma once

#include "base/error.h"

#include <stdio.h>

enum { SOURCE_CHUNK_BYTES = 1 << 20 };

struct chunk {
    char *bytes; // followed by a NUL; the reader may change them
    size_t size; // 0 at the end
};

struct source;

struct source *source_open(FILE *file, const char *path);
// The chunk is valid until the next is read. It does not end within a word as short as "-Infinity".
bool source_read(struct source *source, struct chunk *chunk, struct error *error);
// Gives the chunk that the next read will give.
bool source_peek(struct source *source, struct chunk *chunk, struct error *error);
// The same two for a format that is no text: the bytes are only decompressed. Peeking at them
// leaves the choice open.
bool source_read_raw(struct source *source, struct chunk *chunk, struct error *error);
bool source_peek_raw(struct source *source, struct chunk *chunk, struct error *error);
// What was given to source_open().
FILE *source_file(const struct source *source);
// At the end: what was amiss with a file that could still be read, or NULL.
const char *source_shortfall(const struct source *source);
void source_close(struct source *source);
