#include "tables/grouping.h"

#include "base/interner.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/zones.h"

// For all parts together. Past this, grouping first gains little.
enum { MOST_BYTES = 48 << 20, MAP_BYTES_PER_GROUP = 48, TYPE_BITS = 3, RECENT_BITS = 10 };

// A group is a row of words: the types of its keys, the keys, its count, and its measures.
struct part {
    ARRAY(int64_t) words;
    struct map starts_by_hash;         // in `words`, from 1
    uint32_t recent[1 << RECENT_BITS]; // a cache of that, without its hard to predict probing
    struct interner texts;
    bool has_failed;
};

struct run {
    const struct grouping *grouping;
    struct table_source *source;
    struct table_bounds bounds;
    size_t key_words, group_words, part_count;
    struct part *parts;
};

// Most keys and measures are plain members, which spares a call.
static inline struct value read_column(const struct table *table, const struct trace *trace,
                                       const void *row, size_t column) {
    const struct table_column *about = &table->columns[column];
    if (about->is_optional)
        return table_value(table, trace, row, column);
    if (about->compute)
        return about->compute(trace, row);
    if (about->storage == STORED_I64)
        return value_integer(*(const int64_t *)((const char *)row + about->offset));
    return table_value(table, trace, row, column);
}

static inline bool is_within(const struct group_key *key, int64_t value) {
    return value >= key->least && value <= key->most;
}

static inline int64_t word_of(struct part *part, const struct table *table,
                              const struct group_key *key, struct value value) {
    const struct table_column *column = &table->columns[key->column];
    if (value.type == VALUE_NULL)
        return 0;
    if (value.type == VALUE_TEXT)
        return (intptr_t)(column->has_lasting_text || column->storage == STORED_SITE
                              ? value.text
                              : interner_keep(&part->texts, value.text));
    return key->kind == KEY_IS_WITHIN  ? is_within(key, value.integer)
           : key->kind == KEY_QUOTIENT ? value.integer / key->divisor
                                       : value.integer;
}

static inline bool is_group_at(const struct run *run, const struct part *part, size_t start,
                               const int64_t *keys) {
    int64_t difference = 0;
    // NOLINTBEGIN(clang-analyzer-core.*): a start is known only once its words are there
    for (size_t i = 0; i < run->key_words; i++)
        difference |= part->words.items[start - 1 + i] ^ keys[i];
    // NOLINTEND(clang-analyzer-core.*)
    return !difference;
}

// Returns its start, from 1. It is added if it is missing.
__attribute__((noinline)) static uint32_t find_group(const struct run *run, struct part *part,
                                                     const int64_t *keys, uint64_t hash) {
    for (uint64_t start; (start = map_get(&part->starts_by_hash, hash)); hash++)
        if (is_group_at(run, part, start, keys))
            return (uint32_t)start;
    size_t start = part->words.count;
    ARRAY_EXTEND(&part->words, start + run->group_words);
    memcpy(part->words.items + start, keys, run->key_words * sizeof *keys);
    map_put(&part->starts_by_hash, hash, start + 1);
    part->has_failed |= part->words.count * sizeof *keys + part->texts.total_bytes +
                            part->starts_by_hash.count * MAP_BYTES_PER_GROUP >
                        MOST_BYTES / run->part_count;
    return (uint32_t)start + 1;
}

static inline int64_t *group_of(const struct run *run, struct part *part, const struct trace *trace,
                                const void *row) {
    const struct grouping *grouping = run->grouping;
    int64_t keys[1 + MOST_GROUP_KEYS];
    uint64_t hash = 0, types = 0;
    for (size_t i = 0; i < grouping->keys.count; i++) {
        const struct group_key *key = &grouping->keys.items[i];
        struct value value = read_column(grouping->table, trace, row, key->column);
        keys[1 + i] = word_of(part, grouping->table, key, value);
        types |= (uint64_t)value.type << TYPE_BITS * i;
        hash = ((hash ^ hash >> 29) + (uint64_t)keys[1 + i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    keys[0] = (int64_t)types;
    uint32_t *start = &part->recent[hash >> (64 - RECENT_BITS)];
    if (__builtin_expect(!*start || !is_group_at(run, part, *start, keys), 0))
        *start = find_group(run, part, keys, hash);
    return part->words.items + *start - 1;
}

static inline void add_row(const struct run *run, struct part *part, const struct trace *trace,
                           const void *row) {
    const struct grouping *grouping = run->grouping;
    ARRAY_EACH (condition, &grouping->conditions) {
        struct value value = read_column(grouping->table, trace, row, condition->column);
        if (value.type == VALUE_NULL || !is_within(condition, value.integer))
            return;
    }
    int64_t *rows = group_of(run, part, trace, row) + run->key_words;
    ++*rows;
    struct group_measure *measure = (struct group_measure *)(rows + 1);
    for (size_t i = 0; i < grouping->measured.count; i++, measure++) {
        struct value value = read_column(grouping->table, trace, row, grouping->measured.items[i]);
        if (value.type == VALUE_NULL)
            continue;
        if (!measure->count++)
            measure->least = measure->most = value.integer;
        if (__builtin_add_overflow(measure->sum, value.integer, &measure->sum))
            part->has_failed = true;
        measure->least = min_i64(measure->least, value.integer);
        measure->most = max_i64(measure->most, value.integer);
    }
}

// It works on a copy of its part, which would else share a cache line with another's.
static void read_part(void *context, size_t number, struct trace *view) {
    const struct run *run = context;
    const struct table *table = run->grouping->table;
    struct table_source of_view = {.trace = view};
    struct part part = {0};
    void *scan = table->scanner->open(table, view == run->source->trace ? run->source : &of_view,
                                      &run->bounds);
    for (const void *row; !part.has_failed && (row = table->scanner->next(scan));)
        add_row(run, &part, view, row);
    table->scanner->close(scan);
    run->parts[number] = part;
}

// False if no row can match.
static bool find_bounds(const struct grouping *grouping, struct table_bounds *bounds) {
    *bounds = table_bounds_of_all();
    ARRAY_EACH (key, &grouping->keys)
        bounds->used_columns |= UINT64_C(1) << key->column;
    ARRAY_EACH (column, &grouping->measured)
        bounds->used_columns |= UINT64_C(1) << *column;
    ARRAY_EACH (condition, &grouping->conditions) {
        enum column_role role = grouping->table->columns[condition->column].role;
        bounds->used_columns |= UINT64_C(1) << condition->column;
        if (role && !table_bounds_narrow(bounds, role, condition->least, condition->most))
            return false;
    }
    return true;
}

static void visit_part(const struct run *run, const struct part *part, group_visitor *visit,
                       void *context) {
    struct value keys[MOST_GROUP_KEYS];
    for (size_t start = 0; start < part->words.count; start += run->group_words) {
        const int64_t *group = part->words.items + start, *rows = group + run->key_words;
        for (size_t i = 0; i < run->grouping->keys.count; i++) {
            enum value_type type = (uint64_t)group[0] >> TYPE_BITS * i & ((1 << TYPE_BITS) - 1);
            keys[i] = type == VALUE_TEXT ? value_text((const char *)(intptr_t)group[1 + i])
                                         : (struct value){.type = type, .integer = group[1 + i]};
        }
        visit(context, keys, *rows, (const struct group_measure *)(rows + 1));
    }
}

bool grouping_run(const struct grouping *grouping, struct table_source *source,
                  group_visitor *visit, void *context) {
    struct run run = {
        .grouping = grouping, .source = source, .key_words = 1 + grouping->keys.count};
    if (!find_bounds(grouping, &run.bounds))
        return true;
    run.group_words = run.key_words + 1 +
                      grouping->measured.count * sizeof(struct group_measure) / sizeof(int64_t);
    struct trace_filter filter = table_bounds_filter(&run.bounds);
    run.part_count =
        grouping->table == &zones_table ? trace_zone_part_count(source->trace, &filter) : 1;
    run.parts = memory_zeroed(run.part_count, sizeof *run.parts);
    trace_read_zone_parts(source->trace, &filter, run.part_count, read_part, &run);
    bool is_whole = !trace_is_interrupted(source->trace);
    for (size_t i = 0; i < run.part_count; i++)
        is_whole &= !run.parts[i].has_failed;
    for (struct part *part = run.parts; part < run.parts + run.part_count; part++) {
        if (is_whole)
            visit_part(&run, part, visit, context);
        ARRAY_FREE(&part->words);
        map_free(&part->starts_by_hash);
        interner_free(&part->texts);
    }
    free(run.parts);
    return is_whole;
}

void grouping_free(struct grouping *grouping) {
    ARRAY_FREE(&grouping->conditions);
    ARRAY_FREE(&grouping->keys);
    ARRAY_FREE(&grouping->measured);
}
