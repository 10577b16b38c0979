// Distributions compress their debug sections, and inflating them takes longer than a short
// recording. So the inflated ones are kept in the cache, by build id.
#pragma once

#include "symbols/cache.h"
#include "symbols/elf/debug_info.h"
#include "symbols/elf/elf_file.h"

// Zero-initialised it is empty.
struct inflated {
    struct cache_entry entry;
    Elf *elf; // or NULL
};

// Ask before libdw has read `elf`.
bool inflated_is_worth_keeping(const struct elf_file *file, Elf *elf);
struct inflated inflated_open(const struct elf_file *file);
// Reading `info` from `elf` has inflated it in place.
void inflated_store(const struct elf_file *file, Elf *elf, const struct debug_info *info);
void inflated_close(struct inflated *inflated);
