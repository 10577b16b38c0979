// Encodes the times of short zones without children, several at once. Every folder under arch/ has
// this file.
#pragma once

#include "arch/packed_leaves.h"

static inline struct packed_leaves arch_pack_leaves(const int64_t *times_ns, const uint32_t *sites,
                                                    size_t count, uint8_t *begins, uint8_t *ends) {
    (void)times_ns, (void)sites, (void)count, (void)begins, (void)ends;
    return (struct packed_leaves){0};
}
