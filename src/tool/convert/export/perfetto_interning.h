// Perfetto's interned data: what events refer to by id, sent once before its first use.
#pragma once

#include "base/bytes.h"
#include "base/map.h"
#include "trace/reader.h"

// Zero-initialised but for `trace` it is ready.
struct interning {
    const struct trace *trace;
    struct bytes pending; // the content of an InternedData, for the next packet
    struct map sites, modules, stacks, functions, frames;
};

// The id of the site's event name and of its source location.
uint64_t intern_site(struct interning *interning, uint32_t site);
uint64_t intern_callstack(struct interning *interning, uint32_t stack);
void interning_free(struct interning *interning);
