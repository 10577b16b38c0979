// Plays the kernel's part on rings in ordinary memory.
#include "unit.h"

#include "record/linux/perf/records.h"
#include "record/linux/perf/ring.h"

enum { RINGS = 7, RING_WORDS = 1024, LONGEST_BODY = 40 };

struct machine {
    struct ring rings[RINGS];
    struct perf_event_mmap_page controls[RINGS];
    uint64_t words[RINGS][RING_WORDS];
    uint64_t written, read; // a record's time is its number
};

static void put_word(struct machine *machine, size_t ring, uint64_t word) {
    machine->words[ring][machine->controls[ring].data_head / 8 % RING_WORDS] = word;
    machine->controls[ring].data_head += 8;
}

// Its body repeats its time, and its origin names its ring. False if there is no room.
static bool put_record(struct machine *machine, size_t ring, size_t body_words) {
    union {
        struct perf_event_header header;
        uint64_t word;
    } start = {.header = {.type = PERF_RECORD_COMM, .size = (body_words + 4) * 8}};
    if (ring_unread_bytes(&machine->rings[ring]) + start.header.size > RING_WORDS * 8)
        return false;
    machine->written++;
    put_word(machine, ring, start.word);
    for (size_t i = 0; i < body_words; i++)
        put_word(machine, ring, machine->written);
    put_word(machine, ring, ring);
    put_word(machine, ring, machine->written);
    put_word(machine, ring, 0);
    return true;
}

static void fill(struct machine *machine, uint64_t *random) {
    while (random_below(random, 500) &&
           put_record(machine, random_below(random, RINGS), random_below(random, LONGEST_BODY)))
        continue;
}

static void drain_up_to(struct machine *machine, struct ring_merger *merger, uint64_t time,
                        uint64_t *random) {
    ring_merger_start(merger, machine->rings, RINGS, time);
    struct ring *ring;
    for (const struct perf_event_header *record; (record = ring_merger_next(merger, &ring));) {
        if (!random_below(random, 50)) // must not touch the record that is lent
            fill(machine, random);
        assert_int_equal(record_origin(record)->time, ++machine->read);
        assert_int_equal(record_origin(record)->pid, ring - machine->rings);
        for (size_t i = 1; i < record->size / 8U - 3; i++)
            assert_int_equal(((const uint64_t *)record)[i], machine->read);
    }
    assert_int_equal(machine->read, time);
}

static void records_come_whole_and_in_order_of_time(void **state) {
    (void)state;
    static struct machine machine;
    for (size_t i = 0; i < RINGS; i++)
        machine.rings[i] = (struct ring){.control = &machine.controls[i],
                                         .data = (const void *)machine.words[i],
                                         .size = RING_WORDS * 8};
    struct ring_merger merger = {0};
    uint64_t random = 1;
    for (uint64_t round = 0; round < seed_count(500); round++) {
        fill(&machine, &random);
        uint64_t wanted = random_below(&random, machine.written - machine.read + 1);
        drain_up_to(&machine, &merger, machine.read + wanted, &random);
    }
    while (machine.read < machine.written)
        drain_up_to(&machine, &merger, machine.written, &random);
    for (size_t i = 0; i < RINGS; i++)
        assert_int_equal(ring_unread_bytes(&machine.rings[i]), 0);
    ring_merger_free(&merger);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(records_come_whole_and_in_order_of_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
