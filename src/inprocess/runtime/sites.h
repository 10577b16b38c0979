// The ids of sites, which are their places in shared memory. Safe in any thread or signal handler.
// Each cache of an id is stored with release and loaded with acquire, so a word that has the id
// never reaches the recorder ahead of the site's texts.
#pragma once

#include "runtime/core.h"

// Copies the site to shared memory at its first use, since its library may be unloaded before the
// recorder looks. 0 if there is no room left for it.
uint32_t sites_define(struct writer *writer, struct weft_site *site);

// The same for a description that is not kept, so there is nothing to cache the id in. The id
// is of the current recording.
uint32_t sites_share(const struct weft_site *site);

static inline uint32_t sites_id(struct writer *writer, struct weft_site *site) {
    uint64_t cache = __atomic_load_n(&site->cache, __ATOMIC_ACQUIRE);
    return cache >> 32 == writer->fast.recording ? (uint32_t)cache : sites_define(writer, site);
}
