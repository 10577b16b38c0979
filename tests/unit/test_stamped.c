// Stamps get the same times in batches, with or without vector instructions, as one by one.
#include "unit.h"

#include "base/array.h"
#include "base/numbers.h"
#include "record/drain/stamped.h"

static uint64_t random_of_bits(uint64_t *random, unsigned most_bits) {
    return random_below(random, UINT64_C(1) << random_below(random, most_bits + 1));
}

// Mostly small steps, and now and then a leap, a step back, or no stamp at all.
static void fill(uint64_t *words, size_t count, uint64_t ticks, uint64_t *random) {
    for (size_t i = 0; i < count; i++) {
        uint64_t choice = random_below(random, 400);
        ticks += choice == 0   ? random_of_bits(random, 34)
                 : choice == 1 ? UINT64_MAX
                               : random_of_bits(random, 9);
        uint64_t noise = random_next(random);
        words[i] = choice == 2 ? noise : wire_stamp(wire_timeless(noise), ticks);
    }
}

static size_t check_batch(uint64_t *random) {
    // From 16 ticks a nanosecond to one tick in 256.
    int64_t least_scale = INT64_C(1) << (CLOCK_FRACTION_BITS - 4 + random_below(random, 12));
    struct tick_clock clock = {
        .base = {random_next(random) >> 1, (int64_t)random_of_bits(random, 50)},
        .scale = least_scale + (int64_t)random_below(random, least_scale)};
    struct stamp_bounds bounds = {.ticks = clock.base.ticks + random_of_bits(random, 36) -
                                           random_of_bits(random, 36)};
    bounds.latest_ticks = bounds.ticks + random_of_bits(random, 40);
    bounds.time_ns = clock_ns_at(&clock, bounds.ticks) + (int64_t)random_below(random, 400) - 200;
    uint64_t words[STAMPED_WORDS + 8];
    size_t count = random_below(random, COUNT_OF(words) + 1), expected = 0;
    fill(words, COUNT_OF(words), bounds.ticks, random);

    struct stamped stamped;
    size_t taken = stamped_read(&stamped, &clock, &bounds, words, count);
    for (; expected < min_u64(count, STAMPED_WORDS); expected++) {
        bounds.ticks += ticks_since(bounds.ticks, words[expected]);
        if (bounds.ticks > bounds.latest_ticks)
            break;
        bounds.time_ns = max_i64(bounds.time_ns, clock_ns_at(&clock, bounds.ticks));
        assert_true(expected < taken);
        assert_int_equal(stamped.words[expected], words[expected]);
        assert_int_equal(stamped.times_ns[expected], bounds.time_ns);
    }
    assert_int_equal(taken, expected);
    return taken;
}

static void batches_agree_with_single_words(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seed_count(3); seed++) {
        size_t taken = 0;
        uint64_t random = seed;
        for (int batch = 0; batch < 5000; batch++)
            taken += check_batch(&random);
        assert_true(taken > 100000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(batches_agree_with_single_words)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
