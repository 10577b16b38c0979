// Finds the innermost zone that was open during each blocking wait.
#pragma once

#include "analysis/waits/wait_index.h"

struct wait_sites;

struct wait_sites *wait_sites_find(struct wait_index *index);
// The site of the zone around the thread's wait of that number, or 0. It must have blocked.
uint32_t wait_sites_get(const struct wait_sites *sites, uint32_t thread, size_t number);
void wait_sites_free(struct wait_sites *sites);
