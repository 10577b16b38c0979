// Which samples of `perf script` are of one event.
#pragma once

#include "base/bytes.h"
#include "convert/import/perf_header.h"

// Sets `key` to a string that is the same for an event on each kind of core of a hybrid processor:
// "cycles:u" for "cpu_core/cycles:Pu/" and for "cpu_atom/cycles/u".
void perf_event_key(struct word event, struct bytes *key);
