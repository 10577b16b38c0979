// Reads a chunk's words. Each is loaded once and checked, since the program can change any of them.
#pragma once

#include "record/drain/stamped.h"
#include "record/drain/stream.h"

enum decoder_stop {
    DECODER_AT_BLANK,
    DECODER_IN_RECORD, // whose last fields are not written yet
    DECODER_AT_SEAL,   // that the recorder put there
    DECODER_AT_END,    // of the chunk, or of what can be trusted of it
};

void decoder_begin_visit(struct stream *stream);
// Reads from the chunk's position on. `is_final` means that the thread has left the chunk.
enum decoder_stop decoder_read(struct stream *stream, struct chunk *chunk, bool is_final);
void decoder_end_visit(struct stream *stream);
// Reads begins and ends that were set aside for a fiber.
void decoder_replay(struct stream *stream, const uint64_t *words, size_t count);

// Moves the stream's time to that of an event, never backwards.
void decoder_advance(struct stream *stream, uint64_t stamped_word);
