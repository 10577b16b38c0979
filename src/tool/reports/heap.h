// What the reports of the heap and of leaks share.
#pragma once

#include "analysis/heap/heap_sites.h"
#include "reports/report.h"

// "1.50 KiB in 3 blocks", or "-16 B in -1 blocks".
const char *text_of_amount(struct report *report, struct amount amount);
// An object with the fields "bytes" and "blocks".
void put_amount(struct report *report, const char *key, struct amount amount);
// A row for each site, below which text has a line for each further frame. Shares are of the
// sites' total: of its blocks if `by_blocks`, and else of its bytes.
void put_site_table(struct report *report, const char *key, const struct heap_sites *sites,
                    size_t usual_rows, bool by_blocks);
// Says that figures are estimates, or may be too high, where that is so.
void put_heap_caveats(struct report *report, bool is_sampled, const char *doubt);
// Names the processes whose allocations were not seen. put_heap_caveats() does that too.
// The summary has the trace's notes further down, so its text leaves them out here.
void put_blind_spots(struct report *report, bool is_in_summary);
void explain_missing_heap(struct report *report);
