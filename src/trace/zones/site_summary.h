// The statistics by site that follow a zone block.
#pragma once

#include "base/map.h"
#include "trace/columns.h"
#include "trace/zones.h"

enum { SUMMARY_SITES, SUMMARY_BUCKET_GAPS, SUMMARY_BUCKET_COUNTS, SUMMARY_COLUMNS };

enum { RECENT_TALLIES = 256 };

struct site_tally;

// Zero-initialised it is ready, and again after each site_summary_encode().
struct site_summary_builder {
    struct map tally_by_site;
    struct site_tally *recent[RECENT_TALLIES]; // a cache of that map
    ARRAY(struct site_tally *) tallies;        // those past `used` are spare
    size_t used;
    bool too_many_sites;
    struct bytes columns[SUMMARY_COLUMNS];
};

void site_summary_add(struct site_summary_builder *builder, const struct trace_zone *zones,
                      size_t count);
// Fills `columns`. False if there are too many sites for a summary to be worth having.
bool site_summary_encode(struct site_summary_builder *builder, int64_t first_ns);
void site_summary_builder_free(struct site_summary_builder *builder);

// A decoded summary block. Zero-initialised it is empty.
struct site_summaries {
    ARRAY(struct trace_site_summary) sites;
    ARRAY(struct trace_bucket) buckets;
};

// False if the columns are malformed.
bool site_summaries_decode(struct site_summaries *summaries, const struct block_header *header,
                           struct byte_reader *columns);
void site_summaries_free(struct site_summaries *summaries);
