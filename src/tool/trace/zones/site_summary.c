#include "trace/zones/site_summary.h"

#include "base/memory.h"

enum { MOST_SITES = 1024 };

// Past the limit, the summary is void and any tally will do.
static struct site_tally *start_tally(struct site_summary_builder *builder, uint32_t site) {
    if (builder->used == MOST_SITES) {
        builder->too_many_sites = true;
        return builder->tallies.items[0];
    }
    if (builder->used == builder->tallies.count)
        ARRAY_PUSH(&builder->tallies, memory_zeroed(1, sizeof(struct site_tally)));
    struct site_tally *tally = builder->tallies.items[builder->used++];
    tally->figures = (struct site_figures){.site = site, .min_ns = INT64_MAX, .max_ns = -1};
    tally->nesting = (struct site_nesting){0};
    map_put(&builder->tally_by_site, site, (uintptr_t)tally);
    return tally;
}

struct site_tally *site_summary_find(struct site_summary_builder *builder, uint32_t site) {
    struct site_tally *tally = map_get_pointer(&builder->tally_by_site, site);
    return tally ? tally : start_tally(builder, site);
}

// Leaves the buckets zeroed for their next use. Returns how many had zones.
static uint64_t encode_buckets(struct site_tally *tally, struct bytes *columns) {
    uint32_t previous = histogram_bucket((uint64_t)tally->figures.min_ns);
    uint32_t last = histogram_bucket((uint64_t)tally->figures.max_ns);
    uint64_t filled = 0;
    for (uint32_t bucket = previous; bucket <= last; bucket++) {
        if (!tally->buckets[bucket])
            continue;
        bytes_put_varint(&columns[SUMMARY_BUCKET_GAPS], bucket - previous);
        bytes_put_varint(&columns[SUMMARY_BUCKET_COUNTS], tally->buckets[bucket]);
        tally->buckets[bucket] = 0;
        previous = bucket;
        filled++;
    }
    return filled;
}

bool site_summary_encode(struct site_summary_builder *builder, int64_t first_ns) {
    columns_clear(builder->columns, SUMMARY_COLUMNS);
    for (size_t i = 0; i < builder->used; i++) {
        struct site_tally *tally = builder->tallies.items[i];
        const struct site_figures *summary = &tally->figures;
        if (tally->nesting.is_parent) {
            struct bytes *parents = &builder->columns[SUMMARY_PARENTS];
            bytes_put_varint(parents, summary->site);
            bytes_put_varint(parents, (uint64_t)tally->nesting.reentered_ns);
        }
        if (summary->max_ns < 0)
            continue; // none of its zones has ended
        const int64_t figures[] = {summary->site,
                                   summary->total_ns,
                                   summary->child_ns,
                                   summary->min_ns,
                                   summary->max_ns,
                                   summary->longest_start_ns - first_ns,
                                   (int64_t)encode_buckets(tally, builder->columns)};
        for (size_t k = 0; k < COUNT_OF(figures); k++)
            bytes_put_varint(&builder->columns[SUMMARY_SITES], (uint64_t)figures[k]);
    }
    bool whole = !builder->too_many_sites;
    map_clear(&builder->tally_by_site);
    builder->used = 0;
    builder->too_many_sites = false;
    return whole;
}

void site_summary_builder_free(struct site_summary_builder *builder) {
    ARRAY_EACH (tally, &builder->tallies)
        free(*tally);
    ARRAY_FREE(&builder->tallies);
    map_free(&builder->tally_by_site);
    columns_free(builder->columns, SUMMARY_COLUMNS);
}

static bool decode_buckets(struct site_summaries *summaries, struct trace_site_summary *summary,
                           struct byte_reader *columns) {
    uint64_t bucket = histogram_bucket((uint64_t)summary->min_ns);
    // Each bucket takes a byte of this column, and the array has room for that many.
    if (summary->bucket_count > byte_reader_left(&columns[SUMMARY_BUCKET_GAPS]))
        return false;
    summary->buckets = summaries->buckets.items + summaries->buckets.count;
    for (size_t i = 0; i < summary->bucket_count; i++) {
        bucket += read_varint(&columns[SUMMARY_BUCKET_GAPS]);
        uint32_t count = (uint32_t)read_varint(&columns[SUMMARY_BUCKET_COUNTS]);
        if (bucket >= HISTOGRAM_BUCKETS || !count || columns[SUMMARY_BUCKET_GAPS].failed)
            return false;
        summaries->buckets.items[summaries->buckets.count++] =
            (struct trace_bucket){(uint32_t)bucket, count};
        summary->count += count;
    }
    return summary->count > 0;
}

// They come in the order of the sites, among which some are missing.
static bool decode_parents(struct site_summaries *summaries, struct byte_reader *parents) {
    size_t next = 0;
    while (byte_reader_left(parents)) {
        uint32_t site = (uint32_t)read_varint(parents);
        int64_t reentered_ns = read_span(parents);
        ARRAY_PUSH(&summaries->parents, site);
        if (!reentered_ns)
            continue;
        while (next < summaries->sites.count && summaries->sites.items[next].site != site)
            next++;
        if (next == summaries->sites.count || reentered_ns > summaries->sites.items[next].total_ns)
            return false;
        summaries->sites.items[next++].covered_ns -= reentered_ns;
    }
    return !parents->failed;
}

bool site_summaries_decode(struct site_summaries *summaries, const struct block_header *header,
                           struct byte_reader *columns) {
    struct byte_reader *sites = &columns[SUMMARY_SITES];
    summaries->sites.count = summaries->buckets.count = summaries->parents.count = 0;
    ARRAY_RESERVE(&summaries->buckets, byte_reader_left(&columns[SUMMARY_BUCKET_GAPS]) + 1);
    while (byte_reader_left(sites)) {
        struct trace_site_summary summary = {.thread = header->track};
        summary.site = (uint32_t)read_varint(sites);
        summary.covered_ns = summary.total_ns = read_span(sites);
        summary.self_ns = summary.total_ns - read_span(sites);
        summary.min_ns = read_span(sites);
        summary.max_ns = read_span(sites);
        summary.longest_start_ns = header->first_ns + read_span(sites);
        summary.bucket_count = read_varint(sites);
        if (sites->failed || !decode_buckets(summaries, &summary, columns))
            return false;
        ARRAY_PUSH(&summaries->sites, summary);
    }
    return decode_parents(summaries, &columns[SUMMARY_PARENTS]);
}

void site_summaries_free(struct site_summaries *summaries) {
    ARRAY_FREE(&summaries->sites);
    ARRAY_FREE(&summaries->buckets);
    ARRAY_FREE(&summaries->parents);
}
