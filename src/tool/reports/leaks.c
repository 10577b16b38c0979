#include "analysis/heap/leaks.h"
#include "analysis/heap/blind_spots.h"
#include "reports/heap.h"

enum { USUAL_SITES = 10, USUAL_REACHABLE_SITES = 3, USUAL_LASTING_SITES = 5, USUAL_DEPTH = 12 };

static void put_unscanned(struct report *report, const struct leaks *leaks) {
    static const struct column columns[] = {{.key = "why"}, {.key = "bytes"}, {.key = "blocks"}};
    ARRAY_EACH (part, &leaks->unscanned)
        document_line(report->out, TONE_WARNING, "Not scanned, so %s may still be reachable: %s.",
                      text_of_amount(report, part->amount),
                      text_cut_to(report, part->why, NAME_WIDTH));
    if (document_is_text(report->out))
        return;
    BEGIN_TABLE(report, "unscanned", columns);
    ARRAY_EACH (part, &leaks->unscanned)
        PUT_ROW(report, value_text(part->why), value_integer(part->amount.bytes),
                value_integer(amount_blocks(part->amount)));
    document_end_table(report->out);
}

static const char *title_of(const struct leaks *leaks) {
    if (!leaks->unscanned.count)
        return "Lost";
    return leaks->lost.blocks > 0 ? "Lost or never freed" : "Never freed";
}

static void put_leaks(struct report *report, const struct leaks *leaks) {
    put_amount(report, "total", leaks->sites.total);
    put_amount(report, "lost", leaks->lost);
    put_amount(report, "interrupted", leaks->interrupted);
    if (leaks->sites.all.count)
        document_heading(report->out, TONE_WARNING, title_of(leaks), "%s, from %s",
                         text_of_amount(report, leaks->sites.total),
                         text_of_count(report, leaks->sites.all.count, "stack"));
    else if (trace_allocation_count(report->trace))
        document_heading(
            report->out, TONE_STRONG,
            has_blind_spots(report->trace) ? "No leaks among the blocks seen" : "No leaks", NULL);
    else
        explain_missing_heap(report);
    put_unscanned(report, leaks);
    put_heap_caveats(report, leaks->is_sampled,
                     trace_allocation_count(report->trace) ? leaks->doubt : NULL);
    if (leaks->interrupted.blocks > 0)
        document_line(report->out, TONE_WARNING,
                      "Processes that were killed or still ran had no chance to free %s of this.",
                      text_of_amount(report, leaks->interrupted));
    put_site_table(report, "leaks", &leaks->sites, USUAL_SITES, false);
}

static void put_suppressed(struct report *report, const struct leaks *leaks) {
    static const struct column columns[] = {
        {"bytes", "bytes", .style = STYLE_SIZE},
        {"blocks", "blocks", .style = STYLE_COUNT},
        {"pattern", "rule", .widest = NAME_WIDTH},
    };
    if (leaks->suppressed.count)
        document_heading(report->out, TONE_STRONG, "Suppressed", "%s",
                         text_of_amount(report, leaks->all_suppressed));
    BEGIN_TABLE(report, "suppressed", columns);
    for (size_t i = 0; i < leaks->suppressed.count; i++) {
        struct amount amount = leaks->suppressed.items[i];
        if (amount.blocks > 0 || !document_is_text(report->out))
            PUT_ROW(report, value_integer(amount.bytes), value_integer(amount_blocks(amount)),
                    value_text(report->suppressions.items[i].pattern));
    }
    document_end_table(report->out);
}

static void put_harmless(struct report *report, const struct leaks *leaks) {
    put_amount(report, "reachable_total", leaks->reachable.total);
    if (leaks->reachable.all.count)
        document_heading(report->out, TONE_STRONG, "Still reachable", "%s, from %s",
                         text_of_amount(report, leaks->reachable.total),
                         text_of_count(report, leaks->reachable.all.count, "stack"));
    put_site_table(report, "reachable", &leaks->reachable, USUAL_REACHABLE_SITES, false);
    if (leaks->lasting.all.count)
        document_heading(report->out, TONE_STRONG, "Kept by the C and C++ runtimes", "%s",
                         text_of_amount(report, leaks->lasting.total));
    put_site_table(report, "runtime", &leaks->lasting, USUAL_LASTING_SITES, false);
    put_amount(report, "before_exec", leaks->before_exec);
    if (leaks->before_exec.blocks > 0)
        document_heading(report->out, TONE_STRONG, "Given up by exec", "%s",
                         text_of_amount(report, leaks->before_exec));
}

void report_leaks(struct report *report) {
    struct leak_options options = {report->pool, report->depth ? report->depth : USUAL_DEPTH,
                                   &report->suppressions};
    struct leaks leaks = leaks_compute(report->trace, &report->filter, &options);
    put_leaks(report, &leaks);
    put_suppressed(report, &leaks);
    put_harmless(report, &leaks);
    leaks_free(&leaks);
    put_shortfalls(report);
}
