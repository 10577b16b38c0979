// The statistics by site that follow a zone block.
#pragma once

#include "base/histogram.h"
#include "base/map.h"
#include "trace/columns.h"
#include "trace/zones.h"

enum {
    SUMMARY_SITES,
    SUMMARY_BUCKET_GAPS,
    SUMMARY_BUCKET_COUNTS,
    SUMMARY_PARENTS,
    SUMMARY_PATHS, // see path_summary.h
    SUMMARY_COLUMNS
};

struct site_figures {
    uint32_t site;
    int64_t total_ns, child_ns, min_ns, max_ns, longest_start_ns;
};

struct site_tally {
    struct site_figures figures;
    struct site_nesting {
        bool is_parent; // one of its zones was open around others, or may have been
        uint32_t open;
        int64_t total_at_entry_ns; // when the outermost of those began
        int64_t reentered_ns;      // the part of the total that lay inside such zones
    } nesting;
    uint32_t buckets[HISTOGRAM_BUCKETS];
};

// Zero-initialised it is ready, and again after each site_summary_encode().
struct site_summary_builder {
    struct map tally_by_site;
    ARRAY(struct site_tally *) tallies; // those past `used` are spare
    size_t used;
    bool too_many_sites;
    struct bytes columns[SUMMARY_COLUMNS];
};

struct site_tally *site_summary_find(struct site_summary_builder *builder, uint32_t site);

static inline void site_tally_add(struct site_tally *tally, int64_t start_ns, int64_t dur_ns,
                                  int64_t child_ns) {
    struct site_figures *figures = &tally->figures;
    figures->total_ns += dur_ns;
    figures->child_ns += child_ns;
    if (__builtin_expect(dur_ns < figures->min_ns, 0))
        figures->min_ns = dur_ns;
    if (__builtin_expect(dur_ns > figures->max_ns, 0)) {
        figures->max_ns = dur_ns;
        figures->longest_start_ns = start_ns;
    }
    // The bucket of a short zone is its duration, which spares the logarithm.
    tally->buckets[dur_ns < HISTOGRAM_EXACT ? dur_ns : histogram_bucket((uint64_t)dur_ns)]++;
}

// Around the zones inside one of this site. So those that have none inside cost nothing more.
static inline void site_tally_enter(struct site_tally *tally) {
    tally->nesting.is_parent = true;
    if (!tally->nesting.open++)
        tally->nesting.total_at_entry_ns = tally->figures.total_ns;
}

static inline void site_tally_leave(struct site_tally *tally) {
    if (!--tally->nesting.open)
        tally->nesting.reentered_ns += tally->figures.total_ns - tally->nesting.total_at_entry_ns;
}

// Fills `columns`. False if there are too many sites for a summary to be worth having.
bool site_summary_encode(struct site_summary_builder *builder, int64_t first_ns);
void site_summary_builder_free(struct site_summary_builder *builder);

// A decoded summary block. Zero-initialised it is empty.
struct site_summaries {
    ARRAY(struct trace_site_summary) sites;
    ARRAY(struct trace_bucket) buckets;
    ARRAY(uint32_t) parents; // the sites that may have had zones inside
};

// False if the columns are malformed.
bool site_summaries_decode(struct site_summaries *summaries, const struct block_header *header,
                           struct byte_reader *columns);
void site_summaries_free(struct site_summaries *summaries);
