#include "reports/heap.h"

#include "analysis/heap/blind_spots.h"
#include "analysis/heap/heap_profile.h"
#include "analysis/shortfalls.h"
#include "base/numbers.h"

enum { USUAL_SITES = 3, USUAL_PEAK_SITES = 5, USUAL_DEPTH = 5, USUAL_ROWS = 10 };

static void put_pools(struct report *report, const struct heap_profile *profile) {
    static const struct column columns[] = {
        {"pool", "pool", .widest = 60},
        {"peak_bytes", "peak", .style = STYLE_SIZE},
        {.key = "peak_blocks"},
        {"peak_ns", "at", .style = STYLE_DURATION, .spare = 2},
        {"allocations", "allocations", .style = STYLE_COUNT},
        {"allocated_bytes", "allocated", .style = STYLE_SIZE},
        {"short_lived", "short-lived", .style = STYLE_COUNT, .spare = 3},
        {"growth_bytes", "left", .style = STYLE_SIZE},
        {.key = "growth_blocks"},
        {"lost_bytes", "lost", .style = STYLE_SIZE, .hide_if_blank = true},
        {"sample_bytes", "sampled every", .style = STYLE_SIZE, .hide_if_blank = true, .spare = 1},
    };
    size_t room = max_u64(report->top, all_unless_text(report, USUAL_ROWS)), count = 0;
    BEGIN_TABLE(report, "pools", columns);
    ARRAY_EACH (pool, &profile->pools) {
        if (!pool->id || count++ >= room)
            continue;
        const struct trace_pool *about = trace_pool(report->trace, pool->id);
        const struct amount *measures = pool->measures;
        PUT_ROW(report, value_text(about->name), value_integer(measures[HEAP_AT_PEAK].bytes),
                value_integer(amount_blocks(measures[HEAP_AT_PEAK])), value_integer(pool->peak_ns),
                value_integer(amount_blocks(measures[HEAP_TOTAL])),
                value_integer(measures[HEAP_TOTAL].bytes),
                value_integer(amount_blocks(measures[HEAP_SHORT_LIVED])),
                value_integer(measures[HEAP_GROWTH].bytes),
                value_integer(amount_blocks(measures[HEAP_GROWTH])),
                pool->is_scanned ? value_integer(pool->lost.bytes) : value_null(),
                value_unless_zero((int64_t)about->sample_bytes));
    }
    document_end_table(report->out);
    put_rest(report, count, room);
}

static void offer_heap(struct report *report, const struct heap_account *pool) {
    int64_t peak = pool->measures[HEAP_AT_PEAK].bytes;
    if (pool->lost.bytes > peak / 100)
        offer_finding(report, (struct finding){FOUND_LEAK, .command = "report leaks"},
                      "The heap lost %s, and had a peak of %s.",
                      format_size((uint64_t)pool->lost.bytes).text,
                      format_size((uint64_t)peak).text);
    else if (peak > 0)
        offer_finding(report, (struct finding){FOUND_HEAP, .command = "report heap"},
                      "The heap had its peak of %s at %s.", format_size((uint64_t)peak).text,
                      format_duration(pool->peak_ns).text);
}

bool put_heap_summary(struct report *report) {
    struct heap_profile profile = heap_profile_compute(report->trace, &report->filter, 0);
    bool has_heap = false;
    ARRAY_EACH (pool, &profile.pools)
        has_heap |= pool->id != 0;
    if (has_heap || has_blind_spots(report->trace))
        document_heading(report->out, TONE_STRONG, "Heap", NULL);
    // Marked pools and device memory come unasked, and are not what the recording was for.
    uint32_t usual = has_heap ? heap_pool_named(report->trace, "malloc") : 0;
    if (usual && usual < profile.pools.count)
        offer_heap(report, &profile.pools.items[usual]);
    put_pools(report, &profile);
    put_blind_spots(report, true);
    heap_profile_free(&profile);
    return has_heap;
}

static void put_timeline(struct report *report, const struct heap_profile *profile) {
    const char *line =
        text_of_levels(report, profile->timeline, TIMELINE_CELLS,
                       profile->pools.items[profile->pool].measures[HEAP_AT_PEAK].bytes);
    document_heading(report->out, TONE_STRONG, "Live bytes", "of %s, from %s to %s",
                     text_cut_to(report, trace_pool(report->trace, profile->pool)->name, 60),
                     format_duration(profile->from_ns).text, format_duration(profile->to_ns).text);
    document_line(report->out, TONE_PLAIN, "%s", line);
}

struct section {
    const char *key, *title, *remark;
    enum heap_measure measure;
    bool by_blocks;
    size_t usual_rows;
};

static void put_section(struct report *report, const struct heap_profile *profile,
                        const struct section *section) {
    struct heap_sites sites = {.trace = report->trace,
                               .depth = report->depth ? report->depth : USUAL_DEPTH};
    ARRAY_EACH (stack, &profile->stacks)
        heap_sites_add(&sites, profile->pool, stack->id, stack->measures[section->measure]);
    heap_sites_sort(&sites, section->by_blocks);
    if (sites.all.count)
        document_heading(report->out, TONE_STRONG, section->title, "%s%s",
                         text_of_amount(report, sites.total), section->remark);
    put_site_table(report, section->key, &sites, section->usual_rows, section->by_blocks);
    heap_sites_free(&sites);
}

static void put_sections(struct report *report, const struct heap_profile *profile) {
    static const struct section growth = {"growth",    "Growth", "",
                                          HEAP_GROWTH, false,    USUAL_PEAK_SITES};
    static const struct section sections[] = {
        {"peak", "At the peak", "", HEAP_AT_PEAK, false, USUAL_PEAK_SITES},
        {"most_often", "Allocated most often", "", HEAP_TOTAL, true, USUAL_SITES},
        {"most_bytes", "Allocated the most bytes", "", HEAP_TOTAL, false, USUAL_SITES},
        {"short_lived", "Short-lived", ", freed within 10 us", HEAP_SHORT_LIVED, true, USUAL_SITES},
    };
    // Over the whole trace, growth is what the report of leaks tells better, unless the processes
    // ran on.
    if (!document_is_text(report->out) || trace_info(report->trace, "attached", 0) ||
        report->filter.from_ns != INT64_MIN || report->filter.to_ns != INT64_MAX)
        put_section(report, profile, &growth);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        put_section(report, profile, &sections[i]);
}

static void put_tree(struct report *report, const struct heap_profile *profile) {
    static const char *const titles[] = {[HEAP_BY_PEAK] = "At the peak",
                                         [HEAP_BY_BYTES] = "Allocated bytes",
                                         [HEAP_BY_COUNT] = "Allocations"};
    bool by_count = report->heap_order == HEAP_BY_COUNT;
    struct call_tree tree =
        heap_profile_tree(report->trace, profile,
                          report->heap_order == HEAP_BY_PEAK ? HEAP_AT_PEAK : HEAP_TOTAL, by_count);
    if (tree.total.count)
        document_heading(report->out, TONE_STRONG, titles[report->heap_order], NULL);
    put_call_tree(report, &tree, by_count ? STYLE_COUNT : STYLE_SIZE, "blocks");
    call_tree_free(&tree);
}

static void put_sizes(struct report *report, const struct heap_profile *profile,
                      struct amount all) {
    static const struct column columns[] = {
        {"up_to_bytes", "up to", .style = STYLE_SIZE}, {"blocks", "blocks", .style = STYLE_COUNT},
        {"share", "", .style = STYLE_SHARE},           {NULL, "", .style = STYLE_BAR, .spare = 1},
        {"bytes", "bytes", .style = STYLE_SIZE},       {NULL, "", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 1},
    };
    if (all.blocks > 0)
        document_heading(report->out, TONE_STRONG, "By size", NULL);
    BEGIN_TABLE(report, "sizes", columns);
    for (unsigned i = 0; i < SIZE_BUCKETS; i++) {
        int64_t blocks = amount_blocks(profile->sizes[i]), bytes = profile->sizes[i].bytes;
        struct value of_blocks = value_share(blocks, amount_blocks(all)),
                     of_bytes = value_share(bytes, all.bytes);
        if (blocks)
            PUT_ROW(report, value_count(UINT64_C(1) << min_u64(i, 63)), value_integer(blocks),
                    of_blocks, of_blocks, value_integer(bytes), of_bytes, of_bytes);
    }
    document_end_table(report->out);
}

static void put_zones(struct report *report, const struct heap_places *places, struct amount all) {
    static const struct column columns[] = {
        {.key = "name"},
        {"blocks", "blocks", .style = STYLE_COUNT},
        {"share", "", .style = STYLE_SHARE},
        {NULL, "", .style = STYLE_BAR, .spare = 1},
        {"bytes", "bytes", .style = STYLE_SIZE},
        {NULL, "zone", .widest = NAME_WIDTH},
    };
    size_t shown = rows_to_show(report, places->zones.count, all_unless_text(report, USUAL_ROWS));
    if (shown)
        document_heading(report->out, TONE_STRONG, "By zone",
                         "the innermost one of each allocation");
    BEGIN_TABLE(report, "zones", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct zone_allocations *zone = &places->zones.items[i];
        struct value share = value_share(amount_blocks(zone->amount), amount_blocks(all));
        PUT_ROW(report, value_text(zone->name), value_integer(amount_blocks(zone->amount)), share,
                share, value_integer(zone->amount.bytes),
                value_text(zone->name ? zone->name : "(outside any zone)"));
    }
    document_end_table(report->out);
    put_rest(report, places->zones.count, shown);
}

static void put_frames(struct report *report, const struct heap_places *places) {
    static const struct column columns[] = {
        {"name", "frame", .widest = NAME_WIDTH},
        {"frames", "frames", .style = STYLE_COUNT},
        {"frames_without", "without any", .style = STYLE_COUNT, .spare = 2},
        {"mean_blocks", "mean blocks", .style = STYLE_ROUNDED},
        {"mean_bytes", "mean bytes", .style = STYLE_SIZE},
        {"max_blocks", "most blocks", .style = STYLE_COUNT},
        {"max_number", "in frame", .style = STYLE_COUNT, .spare = 1},
    };
    size_t shown = rows_to_show(report, places->series.count, all_unless_text(report, USUAL_ROWS));
    if (shown)
        document_heading(report->out, TONE_STRONG, "Per frame", NULL);
    BEGIN_TABLE(report, "frames", columns);
    for (size_t i = 0; i < shown; i++) {
        const struct frame_allocations *series = &places->series.items[i];
        uint64_t count = series->stat.durations.count;
        PUT_ROW(report, value_text(series->stat.series->name), value_count(count),
                value_count(count - series->frames_with_any),
                value_real(series->total.blocks / (double)count),
                value_integer(series->total.bytes / (int64_t)count),
                value_integer(amount_blocks(series->most)),
                value_unless_zero((int64_t)series->most_number));
    }
    document_end_table(report->out);
    put_rest(report, places->series.count, shown);
}

void report_heap(struct report *report) {
    uint32_t id = report->pool ? report->pool : heap_usual_pool(report->trace);
    const struct trace_pool *pool = trace_pool(report->trace, id);
    struct heap_profile profile = heap_profile_compute(report->trace, &report->filter, id);
    struct amount all = profile.pools.items[id].measures[HEAP_TOTAL];
    put_field(report, "pool", value_unless_empty(pool->name));
    if (profile.stacks.count)
        document_heading(report->out, TONE_STRONG, "Heap", NULL);
    else
        explain_missing_heap(report);
    put_pools(report, &profile);
    put_heap_caveats(report, pool->sample_bytes, id ? heap_doubt(report->trace) : NULL);
    if (profile.stacks.count && document_is_text(report->out))
        put_timeline(report, &profile);
    if (report->wants_tree)
        put_tree(report, &profile);
    else
        put_sections(report, &profile);
    put_sizes(report, &profile, all);
    put_zones(report, &profile.places, all);
    put_frames(report, &profile.places);
    heap_profile_free(&profile);
    put_shortfalls(report);
}
