// The map and the binary search agree with plain arrays.
#include "base/array.h"
#include "base/map.h"
#include "unit.h"

enum { KEYS = 200, STEPS = 2000 };

// A value of 0 is no entry, and must not hide the entries that collided with it.
static void a_map_has_the_last_value_of_each_key(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= seed_count(10); seed++) {
        uint64_t random = seed, model[KEYS] = {0};
        struct map map = {0};
        for (int step = 0; step < STEPS; step++) {
            uint64_t key = random_below(&random, KEYS);
            model[key] = random_below(&random, 3);
            map_put(&map, key, model[key]);
        }
        size_t count = 0;
        for (uint64_t key = 0; key < KEYS; key++) {
            assert_int_equal(map_get(&map, key), model[key]);
            count += model[key] != 0;
        }
        assert_int_equal(map.count, count);
        map_free(&map);
    }
}

static void the_search_finds_the_first_that_is_not_before(void **state) {
    (void)state;
    for (size_t from = 0; from < 6; from++)
        for (size_t to = from; to < 12; to++)
            for (size_t point = from; point <= to; point++)
                assert_int_equal(PARTITION_POINT(i, from, to, i < point), point);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_has_the_last_value_of_each_key),
        cmocka_unit_test(the_search_finds_the_first_that_is_not_before)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
