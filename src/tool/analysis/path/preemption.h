// Who had the CPU that a thread was waiting for: that on which it went on.
#pragma once

#include "analysis/path/slices.h"

// Visits the turns that others had within the range, from the last, until `visit` says false.
typedef bool turn_visitor(void *context, uint32_t thread, int64_t dur_ns);
void preemption_visit(const struct slices *slices, struct slice *slice,
                      const struct slice_wait *wait, int64_t from_ns, int64_t to_ns,
                      turn_visitor *visit, void *context);
// The one that had most of the last turns before the end of the wait, or 0.
uint32_t preemption_main_thread(const struct slices *slices, struct slice *slice,
                                const struct slice_wait *wait);
