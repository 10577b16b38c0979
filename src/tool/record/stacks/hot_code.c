#include "record/stacks/hot_code.h"

#include "base/numbers.h"

#include <xxhash.h>

enum {
    ALWAYS_STORED_PART = 50, // of the samples
    TRACE_PART = 12,         // that all code may take, unless that is already exceeded
    SMALLEST_ALLOWANCE = 2048,
    // About what the trace has for each, before the writer has counted it.
    SAMPLE_BYTES = 4,
    PLACE_BYTES = 24,
};

#define NO_FUNCTION UINT64_MAX

struct hot_function {
    struct code_place place; // within it
    uint64_t size, samples;
    bool is_done;
};

static uint64_t number_of(struct hot_code *code, struct code_place place) {
    uint64_t start, size;
    if (!module_retain_if_open(place.module))
        return 0;
    bool is_found = module_find_function(place.module, place.offset, &start, &size) &&
                    size <= LARGEST_FUNCTION_CODE;
    module_release(place.module);
    if (!is_found)
        return place.module->generated ? 0 : NO_FUNCTION; // its name may yet come
    uint64_t key = XXH3_64bits_withSeed(&start, sizeof start, place.module->number);
    if (!map_get(&code->numbers_by_start, key)) {
        ARRAY_PUSH(&code->functions, (struct hot_function){.place = place, .size = size});
        map_put(&code->numbers_by_start, key, code->functions.count);
    }
    return map_get(&code->numbers_by_start, key);
}

// Compressed, with its lines.
static uint64_t bytes_in_trace(const struct hot_function *function) {
    return function->size * 3 / 4 + 16;
}

static void store(struct hot_code *code, struct hot_function *function) {
    struct module *module = function->place.module;
    struct function_code read = {0};
    if (!module_retain_if_open(module))
        return;
    function->is_done = true;
    if (module_read_function(module, function->place.offset, &read)) {
        struct bytes room = {0};
        struct trace_code row = function_code_pack(&read, &room);
        row.id = ++code->rows;
        row.module = module->trace_id;
        trace_writer_add(code->writer, TRACE_CODE, &row);
        code->stored_bytes += bytes_in_trace(function);
        ARRAY_FREE(&room);
    }
    function_code_free(&read);
    module_release(module);
}

static int compare_functions(const void *first, const void *second) {
    const struct hot_function *a = *(struct hot_function *const *)first,
                              *b = *(struct hot_function *const *)second;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->size, b->size);
}

void hot_code_store(struct hot_code *code, const struct sampled_place *places, size_t count) {
    uint64_t samples = 0;
    ARRAY_EACH (function, &code->functions)
        function->samples = 0;
    for (size_t i = 0; i < count; i++) {
        if (!map_get(&code->numbers_by_place, i))
            map_put(&code->numbers_by_place, i, number_of(code, places[i].place));
        uint64_t number = map_get(&code->numbers_by_place, i);
        if (number && number != NO_FUNCTION)
            code->functions.items[number - 1].samples += places[i].samples;
        samples += places[i].samples;
    }
    ARRAY(struct hot_function *) ranked = {0};
    ARRAY_EACH (function, &code->functions)
        if (!function->is_done)
            ARRAY_PUSH(&ranked, function);
    ARRAY_SORT(&ranked, compare_functions);
    uint64_t trace_bytes =
        max_u64(trace_writer_size(code->writer), SAMPLE_BYTES * samples + PLACE_BYTES * count);
    uint64_t allowance = max_u64(trace_bytes / TRACE_PART, SMALLEST_ALLOWANCE);
    ARRAY_EACH (function, &ranked)
        if (code->stored_bytes + bytes_in_trace(*function) <= allowance ||
            (*function)->samples >= max_u64(samples / ALWAYS_STORED_PART, 8))
            store(code, *function);
    ARRAY_FREE(&ranked);
}

void hot_code_free(struct hot_code *code) {
    ARRAY_FREE(&code->functions);
    map_free(&code->numbers_by_start);
    map_free(&code->numbers_by_place);
}
