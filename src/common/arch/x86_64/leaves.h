// Encodes the times of short zones without children, several at once. Every folder under arch/ has
// this file.
#pragma once

#include "arch/packed_leaves.h"
#include "avx2.h"

#include <string.h>

WITH_AVX2 static inline __m256i four_deltas(const int64_t *times_ns) {
    return _mm256_sub_epi64(_mm256_loadu_si256((const __m256i_u *)times_ns),
                            _mm256_loadu_si256((const __m256i_u *)(times_ns - 1)));
}

WITH_AVX2 static inline struct packed_leaves pack_leaves_with_avx2(const int64_t *times_ns,
                                                                   const uint32_t *sites,
                                                                   size_t count, uint8_t *begins,
                                                                   uint8_t *ends) {
    enum { EVENTS = 8, ODD_LANES = 0xaa };
    const __m256i long_bits = _mm256_set1_epi64x(~INT64_C(0x7f)), zero = _mm256_setzero_si256();
    __m256i sums = zero;
    size_t taken = 0;
    for (; taken + EVENTS <= count; taken += EVENTS) {
        __m256i are_ends =
            _mm256_cmpeq_epi32(_mm256_loadu_si256((const __m256i_u *)(sites + taken)), zero);
        __m256i first = four_deltas(times_ns + taken), second = four_deltas(times_ns + taken + 4);
        if (_mm256_movemask_ps(_mm256_castsi256_ps(are_ends)) != ODD_LANES ||
            !_mm256_testz_si256(_mm256_or_si256(first, second), long_bits))
            break;
        sums = _mm256_add_epi64(sums, _mm256_add_epi64(first, second));
        // Even lanes are begins, and odd ones ends. Each kind ends up in four bytes of one lane.
        __m256i both = _mm256_or_si256(first, _mm256_slli_epi64(second, 16));
        __m128i bytes = _mm_or_si128(_mm256_castsi256_si128(both),
                                     _mm_slli_epi64(_mm256_extracti128_si256(both, 1), 8));
        memcpy(begins + taken / 2, &(int32_t){_mm_cvtsi128_si32(bytes)}, sizeof(int32_t));
        memcpy(ends + taken / 2, &(int32_t){_mm_extract_epi32(bytes, 2)}, sizeof(int32_t));
    }
    return (struct packed_leaves){taken / 2, sums[1] + sums[3]};
}

static inline struct packed_leaves arch_pack_leaves(const int64_t *times_ns, const uint32_t *sites,
                                                    size_t count, uint8_t *begins, uint8_t *ends) {
    return may_use_avx2() ? pack_leaves_with_avx2(times_ns, sites, count, begins, ends)
                          : (struct packed_leaves){0};
}
