// Reads a file that may be in gzip or zstd, as its first bytes tell.
#pragma once

#include "base/error.h"

#include <stdio.h>

struct unpacker;

struct unpacker *unpacker_open(FILE *file, const char *path);
// Fills the buffer, unless the file ends first. `*size` is its room, and then what was read.
bool unpacker_read(struct unpacker *unpacker, void *buffer, size_t *size, struct error *error);
// Whether the file ended in the middle of compressed data.
bool unpacker_is_cut(const struct unpacker *unpacker);
void unpacker_close(struct unpacker *unpacker);
