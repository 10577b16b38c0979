// Compares address spaces and range indexes with simple models.
#include "unit.h"

#include "record/stacks/address_space.h"

#include <string.h>

enum { ADDRESSES = 200 };

// What is at one address. The files do not exist, so an offset is that in the file.
struct expected {
    const char *path;
    uint64_t offset;
};

static void map_at_random(struct address_space *space, struct modules *modules,
                          struct expected *model, uint64_t *random) {
    static const char *const paths[] = {"/missing/a.so", "/missing/b.so", "/missing/c.so"};
    struct code_mapping mapping = {.start = random_below(random, ADDRESSES),
                                   .file_offset = random_below(random, 1000),
                                   .path = paths[random_below(random, COUNT_OF(paths))]};
    mapping.end = mapping.start + random_below(random, ADDRESSES - mapping.start) / 2;
    address_space_map(space, modules, &mapping);
    for (uint64_t address = mapping.start; address < mapping.end; address++)
        model[address] =
            (struct expected){mapping.path, mapping.file_offset + address - mapping.start};
}

static void assert_matches(const struct address_space *space, const struct expected *model) {
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        struct code_place place;
        bool found = address_space_find(space, address, &place);
        assert_int_equal(found, model[address].path != NULL);
        if (found) {
            assert_string_equal(place.module->path, model[address].path);
            assert_int_equal(place.offset, model[address].offset);
        }
    }
}

static void a_mapping_replaces_what_it_covers(void **state) {
    (void)state;
    struct modules *modules = modules_create();
    for (uint64_t seed = 0; seed < seed_count(50); seed++) {
        uint64_t random = seed;
        struct address_space parent = {0}, child = {0};
        struct expected model[ADDRESSES] = {0}, at_fork[ADDRESSES];
        for (int step = 0; step < 20; step++) {
            if (step == 10) {
                address_space_copy(&child, &parent);
                memcpy(at_fork, model, sizeof model);
            }
            map_at_random(&parent, modules, model, &random);
            assert_matches(&parent, model);
        }
        struct module *module = parent.ranges.items[0].module;
        address_space_clear(&parent);
        assert_matches(&child, at_fork);
        address_space_clear(&child);
        assert_int_equal(module->references, 0);
    }
    modules_destroy(modules);
}

static const struct range *latest_holding(const struct range_index *index, uint64_t address) {
    const struct range *best = NULL;
    ARRAY_EACH (range, index)
        if (range->start <= address && address < range->end &&
            (!best || range->start > best->start ||
             (range->start == best->start && range->rank > best->rank)))
            best = range;
    return best;
}

static void the_innermost_range_wins(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < seed_count(50); seed++) {
        uint64_t random = seed;
        struct range_index index = {0};
        for (uint32_t i = 0; i < seed % 40; i++) {
            uint64_t start = random_below(&random, ADDRESSES), size = random_below(&random, 40);
            ARRAY_PUSH(&index, (struct range){.start = start, .end = start + size, .rank = i});
        }
        range_index_sort(&index);
        for (uint64_t address = 0; address < ADDRESSES; address++)
            assert_ptr_equal(range_index_find(&index, address), latest_holding(&index, address));
        ARRAY_FREE(&index);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_mapping_replaces_what_it_covers),
                                       cmocka_unit_test(the_innermost_range_wins)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
