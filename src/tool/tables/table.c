#include "tables/table.h"

#include "analysis/frames/frames.h"
#include "analysis/path/slices.h"
#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

void table_source_release(struct table_source *source) {
    if (source->frames)
        frames_free(source->frames);
    ARRAY_FREE(&source->flows);
    if (source->slices)
        slices_close(source->slices);
    if (source->wait_sites) {
        wait_sites_free(source->wait_sites);
        wait_index_free(&source->waits);
    }
}

__attribute__((always_inline)) static inline struct value
stored_value(const struct trace *trace, enum column_storage storage, const void *member) {
    switch (storage) {
    case STORED_BOOL:
        return value_integer(*(const bool *)member);
    case STORED_U32:
        return value_integer(*(const uint32_t *)member);
    case STORED_I64:
        return value_integer(*(const int64_t *)member);
    case STORED_U64:
        return value_count(*(const uint64_t *)member);
    case STORED_DOUBLE:
        return value_real(*(const double *)member);
    case STORED_TEXT:
        return value_text(*(const char *const *)member);
    case STORED_SITE:
        return value_text(trace_site(trace, *(const uint32_t *)member)->name);
    }
    return value_null();
}

__attribute__((always_inline)) static inline struct value
value_of(const struct table_column *about, const struct trace *trace, const void *row) {
    struct value value =
        about->compute ? about->compute(trace, row)
                       : stored_value(trace, about->storage, (const char *)row + about->offset);
    if (!about->is_optional || value.type == VALUE_NULL)
        return value;
    return value.type == VALUE_TEXT ? value_unless_empty(value.text)
                                    : value_unless_zero(value.integer);
}

struct value table_value(const struct table *table, const struct trace *trace, const void *row,
                         size_t column) {
    return value_of(&table->columns[column], trace, row);
}

void table_values(const struct table *table, const struct trace *trace, const void *row,
                  struct value *values) {
    for (size_t i = 0; i < table->column_count; i++)
        values[i] = value_of(&table->columns[i], trace, row);
}

static uint64_t hash_value(struct value value, uint64_t seed) {
    if (value.type == VALUE_TEXT)
        return XXH3_64bits_withSeed(value.text, strlen(value.text), seed);
    return XXH3_64bits_withSeed(&value.integer, value.type == VALUE_NULL ? 0 : 8, seed);
}

int64_t table_row_id(const struct table *table, const struct trace *trace, const void *row) {
    uint64_t hash = 0;
    for (size_t i = 0; i < table->column_count; i++)
        hash = hash_value(table_value(table, trace, row, i), hash);
    return (int64_t)hash;
}

struct table_bounds table_bounds_of_all(void) {
    struct table_bounds bounds = {0};
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        bounds.of[role].least = INT64_MIN;
        bounds.of[role].most = INT64_MAX;
    }
    return bounds;
}

bool table_bounds_narrow(struct table_bounds *bounds, enum column_role role, int64_t least,
                         int64_t most) {
    bounds->of[role].least = max_i64(bounds->of[role].least, least);
    bounds->of[role].most = min_i64(bounds->of[role].most, most);
    return bounds->of[role].least <= bounds->of[role].most;
}

struct trace_filter table_bounds_filter(const struct table_bounds *bounds) {
    int64_t last_ns = bounds->of[ROLE_TIME].most, thread = bounds->of[ROLE_THREAD].least;
    bool is_one_thread =
        thread == bounds->of[ROLE_THREAD].most && thread > 0 && thread <= UINT32_MAX;
    return (struct trace_filter){.from_ns = bounds->of[ROLE_TIME].least,
                                 .to_ns = last_ns == INT64_MAX ? last_ns : last_ns + 1,
                                 .thread = is_one_thread ? (uint32_t)thread : 0};
}

uint64_t table_count_stored_rows(const struct table *table, struct trace *trace) {
    return trace_row_count(trace, table->stored_in);
}
