#include "analysis/heap/leaks.h"
#include "cli/reports/heap.h"

enum { USUAL_SITES = 10, USUAL_LASTING_SITES = 5, USUAL_DEPTH = 12 };

static void put_leaks(struct report *report, const struct leaks *leaks) {
    put_amount(report, "total", leaks->sites.total);
    put_amount(report, "interrupted", leaks->interrupted);
    if (leaks->sites.all.count)
        document_heading(report->out, TONE_WARNING, "Never freed", "%s, from %s",
                         text_of_amount(report, leaks->sites.total),
                         text_of_count(report, leaks->sites.all.count, "stack"));
    else if (trace_allocation_count(report->trace))
        document_heading(report->out, TONE_STRONG, "No leaks", NULL);
    else
        explain_missing_heap(report);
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
