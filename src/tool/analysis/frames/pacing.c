#include "analysis/frames/pacing.h"

#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"

enum { EACH_SIDE = 7, LOW_PART = 100 };

// It is so if more than half of them took less than half as long.
static bool is_stutter(const int64_t *durations, size_t count, size_t index) {
    size_t first = index > EACH_SIDE ? index - EACH_SIDE : 0,
           end = min_u64(count, index + EACH_SIDE + 1), shorter = 0;
    for (size_t i = first; i < end; i++)
        shorter += durations[i] < durations[index] - durations[i];
    return 2 * shorter > end - first;
}

struct pacing pacing_measure(const struct frame_stat *stat) {
    size_t count = stat->span.end - stat->span.first, slowest = (count + LOW_PART - 1) / LOW_PART;
    int64_t *durations = memory_zeroed(count, sizeof *durations);
    struct pacing pacing = {0};
    for (size_t i = 0; i < count; i++)
        durations[i] = capped_duration(frame_at(stat->series, stat->span.first + i).dur_ns);
    for (size_t i = 0; i < count; i++) {
        pacing.stutters += is_stutter(durations, count, i);
        add_capped(&pacing.change_ns, i ? llabs(durations[i] - durations[i - 1]) : 0);
    }
    qsort(durations, count, sizeof *durations, compare_i64_descending);
    for (size_t i = 0; i < slowest; i++)
        add_capped(&pacing.low_ns, durations[i]);
    pacing.low_ns /= (int64_t)max_u64(1, slowest);
    pacing.change_ns /= (int64_t)max_u64(1, count - 1);
    free(durations);
    return pacing;
}
