#include "trace/zones/path_summary.h"

#include "base/memory.h"

#include <string.h>

enum { MOST_PATHS = 4096 };

static void forget_tallies(struct path_summary_builder *builder) {
    map_clear(&builder->tally_by_key);
    memset(builder->recent, 0, sizeof builder->recent);
    builder->used = 0;
}

struct path_tally *path_summary_find(struct path_summary_builder *builder,
                                     struct site_summary_builder *sites, uint32_t parent,
                                     uint32_t site) {
    uint64_t key = map_pair_key(parent, site);
    struct path_tally *tally = map_get_pointer(&builder->tally_by_key, key);
    if (!tally) {
        if (!builder->tallies)
            builder->tallies = memory_resize(NULL, MOST_PATHS, sizeof *builder->tallies);
        // From here on the tallies only lead to their sites', and all count as being at the top.
        if (builder->used == MOST_PATHS) {
            builder->too_many_paths = true;
            forget_tallies(builder);
        }
        tally = &builder->tallies[builder->used++];
        *tally = (struct path_tally){.key = key,
                                     .number = builder->too_many_paths ? 0 : builder->used,
                                     .site = site_summary_find(sites, site)};
        map_put(&builder->tally_by_key, key, (uintptr_t)tally);
    }
    return builder->recent[recent_path_place(parent, site)] = tally;
}

void path_summary_encode(struct path_summary_builder *builder, struct bytes *column) {
    for (size_t i = 0; i < builder->used && !builder->too_many_paths; i++) {
        const struct path_tally *tally = &builder->tallies[i];
        bytes_put_varint(column, tally->number - (tally->key >> 32));
        bytes_put_varint(column, (uint32_t)tally->key);
        bytes_put_varint(column, tally->count);
        bytes_put_varint(column, (uint64_t)tally->self_ns);
    }
    forget_tallies(builder);
    builder->too_many_paths = false;
}

void path_summary_builder_free(struct path_summary_builder *builder) {
    free(builder->tallies);
    map_free(&builder->tally_by_key);
}

bool path_summaries_decode(struct path_summaries *summaries, struct byte_reader *column) {
    summaries->count = 0;
    while (byte_reader_left(column)) {
        uint64_t number = summaries->count + 1, distance = read_varint(column);
        struct trace_path_summary path = {.parent = (uint32_t)(number - distance)};
        path.site = (uint32_t)read_varint(column);
        path.count = (uint32_t)read_varint(column);
        path.self_ns = read_span(column);
        if (column->failed || !distance || distance > number)
            return false;
        ARRAY_PUSH(summaries, path);
    }
    return true;
}
