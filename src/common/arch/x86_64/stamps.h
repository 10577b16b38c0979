// Turns stamped words into times, several at once. Every folder under arch/ has this file.
#pragma once

#include "arch/stamp_line.h"
#include "avx2.h"

#include <stddef.h>

WITH_AVX2 static inline size_t read_stamps_with_avx2(const struct stamp_line *line,
                                                     const uint64_t *words, size_t count,
                                                     uint64_t *copies, int64_t *times_ns) {
    enum { LANES = 4, PREFETCH_WORDS = 128 };
    const __m256i low_bits = _mm256_set1_epi64x(line->low_bits);
    const __m256i origin = _mm256_set1_epi64x((int64_t)line->origin);
    const __m256i origin_ns = _mm256_set1_epi64x(line->origin_ns);
    const __m256i fraction = _mm256_set1_epi64x((int64_t)line->fraction);
    const __m256i scale_low = _mm256_set1_epi64x((int64_t)line->scale);
    const __m256i scale_high = _mm256_srli_epi64(scale_low, 32);
    const __m256i most = _mm256_set1_epi64x(line->most_ticks);
    __m256i turned = _mm256_setzero_si256();
    size_t taken = 0;
    for (; taken + LANES <= count; taken += LANES) {
        __m256i loaded = *(const volatile __m256i_u *)(words + taken);
        __builtin_prefetch(words + taken + PREFETCH_WORDS);
        __m256i ticks = _mm256_srlv_epi64(_mm256_sub_epi64(loaded, origin), low_bits);
        // Turned by one lane, each has its predecessor but the first, which the last round left.
        __m256i earlier = turned;
        turned = _mm256_permute4x64_epi64(ticks, _MM_SHUFFLE(2, 1, 0, 3));
        earlier = _mm256_blend_epi32(turned, earlier, 3);
        __m256i strays =
            _mm256_or_si256(_mm256_cmpgt_epi64(earlier, ticks), _mm256_cmpgt_epi64(ticks, most));
        if (_mm256_movemask_epi8(strays))
            break;
        __m256i low = _mm256_add_epi64(_mm256_mul_epu32(ticks, scale_low), fraction);
        __m256i high =
            _mm256_add_epi64(_mm256_mul_epu32(ticks, scale_high), _mm256_srli_epi64(low, 32));
        __m256i ns = _mm256_srli_epi64(high, STAMP_LINE_FRACTION_BITS - 32);
        _mm256_storeu_si256((__m256i_u *)(copies + taken), loaded);
        _mm256_storeu_si256((__m256i_u *)(times_ns + taken), _mm256_add_epi64(ns, origin_ns));
    }
    return taken;
}

// Takes some of the first words, as long as their stamps are on the line and do not decrease. Each
// is loaded once. Returns how many it took.
static inline size_t arch_read_stamps(const struct stamp_line *line, const uint64_t *words,
                                      size_t count, uint64_t *copies, int64_t *times_ns) {
    return may_use_avx2() ? read_stamps_with_avx2(line, words, count, copies, times_ns) : 0;
}
