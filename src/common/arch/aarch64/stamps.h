// Turns stamped words into times, several at once. Every folder under arch/ has this file.
#pragma once

#include "arch/stamp_line.h"

#include <stddef.h>

static inline size_t arch_read_stamps(const struct stamp_line *line, const uint64_t *words,
                                      size_t count, uint64_t *copies, int64_t *times_ns) {
    (void)line, (void)words, (void)count, (void)copies, (void)times_ns;
    return 0;
}
