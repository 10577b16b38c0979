// What the fuzz targets share. docs/testing.md says how to run them.
#pragma once

#include "base/bytes.h"
#include "trace/reader.h"

// Each target defines this. libFuzzer or replay.c calls it.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// For what must hold whatever the input is.
#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
_Noreturn void check_failed(const char *condition, const char *file, int line);

// Gives a file in memory that content, and returns its path. Each call reuses the file.
const char *file_holding(const void *data, size_t size);
// Checks that a trace that weft wrote reads back with no warning, and has no event out of range.
struct trace *open_sound_trace(const char *path);
// A block of just that size, so that AddressSanitizer sees a read past either end.
uint8_t *exact_copy(const void *data, size_t size);
// A little-endian number of up to 8 bytes, or 0 past the end.
uint64_t read_fixed(struct byte_reader *input, size_t size);
