// Which changes matter, and which of those are regressions.
#pragma once

#include "analysis/diff/comparison.h"

// Sets `least` in each change that is to be judged.
void rules_choose_changes(struct comparison *comparison, enum diff_kind kind,
                          const struct diff_options *options);
// From the verdicts. Adds to the comparison's counts.
void rules_find_regressions(struct comparison *comparison, enum diff_kind kind,
                            const struct diff_options *options);
