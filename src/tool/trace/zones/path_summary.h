// The count and self time of a block's zones by their path: the last column of its summary.
#pragma once

#include "base/array.h"
#include "base/bytes.h"
#include "base/map.h"
#include "trace/zones.h"
#include "trace/zones/site_summary.h"

enum { RECENT_PATHS = 1024 };

struct path_tally {
    uint64_t key;    // its parent's number above its site
    uint32_t number; // from 1, or 0 once the summary is void
    uint32_t count;
    int64_t self_ns;
    struct site_tally *site;
};

// Zero-initialised it is ready, and again after each path_summary_encode().
struct path_summary_builder {
    struct path_tally *tallies; // they never move
    size_t used;
    bool too_many_paths;
    struct map tally_by_key;
    struct path_tally *recent[RECENT_PATHS]; // a cache of that map
};

static inline size_t recent_path_place(uint32_t parent, uint32_t site) {
    return (parent * 37 + site) % RECENT_PATHS;
}

// The zones of that site inside the path with that number, or at the top for 0. Once there are too
// many paths, it lasts only until the next call.
struct path_tally *path_summary_find(struct path_summary_builder *builder,
                                     struct site_summary_builder *sites, uint32_t parent,
                                     uint32_t site);

// The same if it was found lately, and else NULL.
static inline struct path_tally *path_summary_recent(const struct path_summary_builder *builder,
                                                     uint32_t parent, uint32_t site) {
    struct path_tally *tally = builder->recent[recent_path_place(parent, site)];
    return __builtin_expect(tally && tally->key == map_pair_key(parent, site), 1) ? tally : NULL;
}

static inline void path_tally_add(struct path_tally *tally, int64_t start_ns, int64_t dur_ns,
                                  int64_t child_ns) {
    tally->count++;
    tally->self_ns += dur_ns - child_ns;
    site_tally_add(tally->site, start_ns, dur_ns, child_ns);
}

// Leaves the column empty if there are too many paths.
void path_summary_encode(struct path_summary_builder *builder, struct bytes *column);
void path_summary_builder_free(struct path_summary_builder *builder);

struct path_summaries {
    struct trace_path_summary *items;
    size_t count, capacity;
};

// False if the column is malformed.
bool path_summaries_decode(struct path_summaries *summaries, struct byte_reader *column);
