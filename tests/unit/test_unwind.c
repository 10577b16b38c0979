// Walks this program's own stack and compares with glibc's backtrace(), which uses libgcc.
#include "unit.h"

#include "base/memory.h"
#include "unwind/unwind.h"

#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
// Keeps the call before it from becoming a jump.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

enum { MOST_FRAMES = 128 };

struct walk {
    uint64_t addresses[MOST_FRAMES];
    size_t count;
    enum unwind_result result;
};

struct module_search {
    uint64_t address;
    struct unwind_table *table;
};

static struct unwind_cache cache;
static unsigned lookups;

static const Elf64_Phdr *segment_at(const struct dl_phdr_info *module, uint64_t address) {
    for (const Elf64_Phdr *it = module->dlpi_phdr; it < module->dlpi_phdr + module->dlpi_phnum;
         it++)
        if (it->p_type == PT_LOAD && address - module->dlpi_addr - it->p_vaddr < it->p_memsz)
            return it;
    return NULL;
}

static int read_table(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    const struct module_search *search = context;
    struct unwind_table *table = search->table;
    if (!segment_at(module, search->address))
        return 0;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        uint64_t start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
        struct unwind_bytes header = {(const void *)start, module->dlpi_phdr[i].p_memsz, start};
        if (module->dlpi_phdr[i].p_type != PT_GNU_EH_FRAME ||
            !unwind_table_read_header(table, header))
            continue;
        const Elf64_Phdr *segment = segment_at(module, table->frames.address);
        table->frames.data = (const void *)table->frames.address;
        table->frames.size =
            module->dlpi_addr + segment->p_vaddr + segment->p_memsz - table->frames.address;
        return 1;
    }
    return 0;
}

static bool locate_loaded(void *context, uint64_t address, struct unwind_place *place) {
    (void)context;
    lookups++;
    *place = (struct unwind_place){.address = address};
    return dl_iterate_phdr(read_table, &(struct module_search){address, &place->table});
}

static struct unwind_bytes stack_from(uint64_t sp) {
    pthread_attr_t attributes;
    void *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    return (struct unwind_bytes){(const void *)sp, (uint64_t)lowest + size - sp, sp};
}

static struct walk walk_from(const struct unwinder *unwinder, struct arch_registers registers) {
    struct unwind_frame frame = {.at = registers, .interrupted = true};
    struct walk walk = {.result = UNWIND_STEPPED};
    while (walk.result == UNWIND_STEPPED && walk.count < MOST_FRAMES) {
        walk.addresses[walk.count++] = frame.at.ip;
        walk.result = unwind_step(unwinder, &frame, unwind_frame_address(&frame));
    }
    return walk;
}

static struct walk ours, theirs;

NOINLINE static void walk_both_ways(void) {
    struct arch_registers here = arch_registers_here();
    ours = walk_from(&(struct unwinder){stack_from(here.sp), &cache, locate_loaded, NULL}, here);
    void *addresses[MOST_FRAMES];
    theirs.count = backtrace(addresses, MOST_FRAMES);
    for (size_t i = 0; i < theirs.count; i++)
        theirs.addresses[i] = (uint64_t)addresses[i];
}

// The innermost frames differ: the walks start at other instructions, or in a sanitizer's wrapper.
static void assert_same_callers(size_t at_least) {
    assert_int_equal(ours.result, UNWIND_COMPLETE);
    assert_in_range(ours.count, at_least, theirs.count);
    assert_in_range(theirs.count - ours.count, 0, 1);
    for (size_t i = 1; i < ours.count; i++)
        assert_int_equal(ours.addresses[ours.count - i], theirs.addresses[theirs.count - i]);
}

NOINLINE static void with_variable_frame(size_t size, void (*next)(void)) {
    char *volatile bytes = alloca(size);
    bytes[0] = 0;
    next();
    KEEP_FRAME();
}

// gcc describes a frame that is both realigned and variable with a DWARF expression.
NOINLINE static void with_realigned_frame(size_t size, void (*next)(void)) {
    _Alignas(128) volatile char aligned[128];
    char *volatile bytes = alloca(size);
    aligned[0] = bytes[0] = 0;
    with_variable_frame(size + aligned[0], next);
    KEEP_FRAME();
}

NOINLINE static void descend(size_t depth, void (*next)(void)) {
    if (depth)
        descend(depth - 1, next);
    else
        with_realigned_frame(100 + lookups % 2, next);
    KEEP_FRAME();
}

static void agrees_with_backtrace(void **state) {
    (void)state;
    descend(20, walk_both_ways);
    assert_same_callers(25);
}

static void on_signal(int number) {
    (void)number;
    descend(2, walk_both_ways); // NOLINT(bugprone-signal-handler): raised where that is safe
}

static void raise_signal(void) {
    raise(SIGUSR1);
}

static void crosses_a_signal_frame(void **state) {
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    descend(2, raise_signal);
    assert_same_callers(15);
}

static void *run_thread(void *argument) {
    descend(5, walk_both_ways);
    return argument;
}

static void reaches_the_start_of_a_thread(void **state) {
    (void)state;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_thread, NULL), 0);
    pthread_join(thread, NULL);
    assert_same_callers(10);
}

// A copy of the stack, in a block of just its size.
static struct unwinder copied;
static struct arch_registers copied_registers;

__attribute__((no_sanitize_address)) NOINLINE static void copy_stack(void) {
    copied_registers = arch_registers_here();
    struct unwind_bytes live = stack_from(copied_registers.sp);
    uint8_t *bytes = memory_zeroed(live.size, 1);
    for (size_t i = 0; i < live.size; i++)
        bytes[i] = ((const volatile uint8_t *)live.data)[i];
    copied = (struct unwinder){{bytes, live.size, live.address}, &cache, locate_loaded, NULL};
}

static int take_copy(void **state) {
    descend(20, copy_stack);
    *state = (void *)copied.stack.data;
    return 0;
}

static int free_copy(void **state) {
    free(*state);
    return 0;
}

static void cached_rules_need_no_table(void **state) {
    (void)state;
    unwind_cache_clear(&cache);
    lookups = 0;
    struct walk first = walk_from(&copied, copied_registers);
    unsigned first_lookups = lookups;
    struct walk second = walk_from(&copied, copied_registers);
    assert_int_equal(first.result, UNWIND_COMPLETE);
    assert_int_equal(second.count, first.count);
    assert_memory_equal(second.addresses, first.addresses, sizeof first.addresses);
    assert_true(first_lookups >= 8);
    // The realigned frame, and a pair that may share a word of the cache.
    assert_in_range(lookups - first_lookups, 0, 3);
}

static void a_short_copy_gives_the_inner_frames(void **state) {
    (void)state;
    struct walk whole = walk_from(&copied, copied_registers), part;
    struct unwinder cut = copied;
    for (cut.stack.size = 0; (part = walk_from(&cut, copied_registers)).count < whole.count;
         cut.stack.size += 4) {
        assert_int_equal(part.result, UNWIND_CUT);
        assert_memory_equal(part.addresses, whole.addresses, part.count * sizeof(uint64_t));
    }
    assert_true(cut.stack.size > 300);
}

static bool locate_in(void *table, uint64_t address, struct unwind_place *place) {
    *place = (struct unwind_place){*(struct unwind_table *)table, address};
    return true;
}

static void scramble(uint8_t *bytes, size_t size, uint64_t *random) {
    for (uint64_t left = random_below(random, size / 8); left; left--)
        bytes[random_below(random, size)] = random_next(random);
}

// The sanitizers watch every read.
static void survives_damaged_tables_and_stacks(void **state) {
    struct unwind_place place;
    assert_true(locate_loaded(NULL, copied_registers.ip, &place));
    struct unwind_bytes sound = place.table.frames;
    uint8_t *frames = memory_zeroed(sound.size, 1), *stack = memory_zeroed(copied.stack.size, 1);
    struct unwinder damaged = {copied.stack, &cache, locate_in, &place.table};
    place.table.frames.data = frames;
    damaged.stack.data = stack;
    size_t cut = 0, stepped = 0;
    for (uint64_t seed = 0; seed < seed_count(1000); seed++) {
        uint64_t random = seed;
        memcpy(frames, sound.data, sound.size);
        memcpy(stack, *state, copied.stack.size);
        scramble(frames, sound.size, &random);
        scramble(stack, seed % 2 ? copied.stack.size : 8, &random);
        unwind_cache_clear(&cache);
        struct walk walk = walk_from(&damaged, copied_registers);
        cut += walk.result == UNWIND_CUT;
        stepped += walk.count > 1;
    }
    assert_true(cut > 0 && stepped > 0);
    unwind_cache_clear(&cache);
    free(frames);
    free(stack);
}

static void the_cache_never_confuses_two_keys(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 100000; i++) {
        uint64_t key = random_below(&random, UNWIND_KEY_LIMIT);
        uint64_t other = key ^ UINT64_C(1) << random_below(&random, 64);
        union unwind_rule rule = {.bits = (uint32_t)i + 1};
        unwind_cache_put(&cache, key, rule);
        assert_int_equal(unwind_cache_get(&cache, key).bits, rule.bits);
        assert_int_not_equal(unwind_cache_get(&cache, other).bits, rule.bits);
    }
    unwind_cache_clear(&cache);
}

#define WITH_COPY(test) cmocka_unit_test_setup_teardown(test, take_copy, free_copy)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_backtrace),
        cmocka_unit_test(crosses_a_signal_frame),
        cmocka_unit_test(reaches_the_start_of_a_thread),
        WITH_COPY(cached_rules_need_no_table),
        WITH_COPY(a_short_copy_gives_the_inner_frames),
        WITH_COPY(survives_damaged_tables_and_stacks),
        cmocka_unit_test(the_cache_never_confuses_two_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
