// What no machine that runs the tests is sure to have: two kinds of core, and counts of misses.
#include "analysis/events/rates.h"
#include "base/memory.h"
#include "record/code/code_reader.h"
#include "record/linux/perf/event_names.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static void put_file(const char *root, const char *name, const char *text) {
    char *path = string_format("%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    fprintf(file, "%s\n", text);
    fclose(file);
    free(path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void each_kind_of_core_has_its_own_events(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"cpu_core/type", "4"},
        {"cpu_core/cpus", "0-3,8"},
        {"cpu_core/format/event", "config:0-7,32-35"},
        {"cpu_core/format/umask", "config:8-15"},
        {"cpu_core/format/ldlat", "config1:0-15"},
        {"cpu_core/format/edge", "config:18"},
        {"cpu_core/events/mem-loads", "event=0x1cd,umask=0x1,ldlat=3,edge"},
        {"cpu_atom/type", "10"},
        {"cpu_atom/cpus", "4-7"},
        {"software/type", "1"}};
    char root[] = "/tmp/weft-units-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < COUNT_OF(files); i++)
        put_file(root, files[i][0], files[i][1]);
    struct event_code code;
    assert_true(event_code_find(root, "instructions", 8, &code));
    assert_int_equal(code.type, PERF_TYPE_HARDWARE);
    assert_int_equal(code.config[0], 0x400000001);
    assert_true(event_code_find(root, "LLC-store-misses", 5, &code));
    assert_int_equal(code.type, PERF_TYPE_HW_CACHE);
    assert_int_equal(code.config[0], 0xa00010102);
    assert_true(event_code_find(root, "r01c2", 4, &code));
    assert_int_equal(code.type, 10);
    assert_int_equal(code.config[0], 0x1c2);
    assert_true(event_code_find(root, "mem-loads", 0, &code));
    assert_int_equal(code.config[0], 0x1000401cd);
    assert_int_equal(code.config[1], 3);
    assert_false(event_code_find(root, "mem-loads", 4, &code));
    assert_false(event_code_find(root, "../type", 0, &code));
    nftw(root, remove_entry, 4, FTW_DEPTH);
}

static const char *limit_of(size_t known, int64_t cycles, int64_t cache_misses,
                            int64_t branch_misses) {
    struct counted_events events = {known,
                                    {{.name = "instructions"},
                                     {.name = "cycles"},
                                     {.name = "cache-misses"},
                                     {.name = "branch-misses"}}};
    const char *limit = limit_of_rates(rates_of(
        &events, &(struct tally){{1000, cycles, cache_misses, branch_misses}, {9, 9, 9, 9}}));
    return limit ? limit : "unknown";
}

static void rates_tell_what_limits_code(void **state) {
    (void)state;
    assert_string_equal(limit_of(4, 5000, 40, 2), "memory");
    assert_string_equal(limit_of(4, 1500, 1, 60), "branches");
    assert_string_equal(limit_of(4, 300, 2, 0), "instructions");
    assert_string_equal(limit_of(4, 4000, 0, 0), "latency");
    assert_string_equal(limit_of(2, 4000, 0, 0), "unknown");
    assert_string_equal(limit_of(1, 0, 0, 0), "unknown");
}

static void code_survives_its_row_and_unknown_instructions(void **state) {
    (void)state;
    // vpdpbusd zmm0, zmm1, [rax + rcx + 0xd7d6], which Capstone 4 lacks; and a jump back to it.
    static const uint8_t bytes[] = {0x62, 0xf2, 0x75, 0x48, 0x50, 0x84, 0x08,
                                    0xd6, 0xd7, 0,    0,    0x75, 0xf3};
    struct function_code code = {.start = 0x1000, .machine = MACHINE_X86_64};
    struct bytes room = {0};
    bytes_put(&code.bytes, bytes, sizeof bytes);
    struct trace_code row = function_code_pack(&code, &room);
    struct function_code copy = function_code_unpack(&row);
    assert_int_equal(copy.bytes.count, sizeof bytes);
    assert_memory_equal(copy.bytes.items, bytes, sizeof bytes);
    struct instructions all = disassemble(&copy, SYNTAX_INTEL);
    assert_int_equal(all.count, 2);
    assert_int_equal(all.items[1].target, 0x1000);
    ARRAY_FREE(&all);
    ARRAY_FREE(&room);
    function_code_free(&code);
    function_code_free(&copy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_core_has_its_own_events),
        cmocka_unit_test(rates_tell_what_limits_code),
        cmocka_unit_test(code_survives_its_row_and_unknown_instructions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
