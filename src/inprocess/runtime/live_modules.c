#include "runtime/live_modules.h"

#include "runtime/sites.h"

enum { MOST_RANGES = 2048, HINTS = 1024, HINT_SHIFT = 16 };

struct unwind_cache live_rules;
uint32_t live_modules_epoch;

// A ring, of which the entries from `first` to `count` hold. One is not written again until long
// after it has stopped holding, so readers need no lock.
static struct module_range ranges[MOST_RANGES];
static uint32_t first, count;
static uint32_t hints[HINTS];

static uint32_t share(const struct os_module *module) {
    struct os_module_file file;
    os_describe_module(module, &file);
    return sites_share(&(struct weft_site){
        .name = file.path, .file = file.build_id, .function = file.inode_and_time});
}

static bool take_if_it_holds(uint32_t number, uint64_t address, struct module_range *range) {
    const struct module_range *entry = &ranges[number % MOST_RANGES];
    uint64_t size = __atomic_load_n(&entry->size, __ATOMIC_ACQUIRE);
    if (address - entry->start >= size)
        return false;
    *range = (struct module_range){entry->start, size, entry->to_frame};
    return true;
}

static bool find_known(uint64_t address, struct module_range *range) {
    uint32_t *hint = &hints[(address >> HINT_SHIFT) % HINTS];
    uint32_t from = __atomic_load_n(&first, __ATOMIC_RELAXED),
             hinted = __atomic_load_n(hint, __ATOMIC_RELAXED);
    uint32_t known = __atomic_load_n(&count, __ATOMIC_RELAXED) - from;
    if (hinted - from < known && take_if_it_holds(hinted, address, range))
        return true;
    for (uint32_t i = 0; i < known && i < MOST_RANGES; i++)
        if (take_if_it_holds(from + i, address, range)) {
            __atomic_store_n(hint, from + i, __ATOMIC_RELAXED);
            return true;
        }
    return false;
}

struct search {
    uint64_t address;
    struct module_range *range;
    bool is_found;
};

static void find_new(void *context) {
    struct search *search = context;
    struct module_range *range = search->range;
    struct os_module module;
    if (!(search->is_found = os_find_module(search->address, &module)))
        return;
    const struct recording *recording = core_recording();
    uint32_t id = (module.end - module.bias) >> WIRE_OFFSET_BITS ? 0 : share(&module);
    *range = (struct module_range){module.start, module.end - module.start,
                                   id ? wire_frame(id, 0) - module.bias : 0};
    struct module_range *entry =
        &ranges[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % MOST_RANGES];
    entry->start = range->start;
    entry->to_frame = range->to_frame;
    // Release: an entry is empty until its size is there.
    __atomic_store_n(&entry->size, range->size, __ATOMIC_RELEASE);
    if (core_has_left(recording))
        live_modules_forget();
}

uint64_t live_modules_frame_slowly(struct module_range *last, uint64_t address) {
    struct search search = {address, last, find_known(address, last)};
    if (!search.is_found)
        os_run_aside(find_new, &search);
    return search.is_found ? address + last->to_frame : address % WIRE_FRAME_HAS_MODULE;
}

void live_modules_forget(void) {
    uint32_t until = __atomic_load_n(&count, __ATOMIC_RELAXED);
    uint32_t from = __atomic_exchange_n(&first, until, __ATOMIC_RELAXED);
    if (from == until)
        return;
    for (uint32_t i = 0; i < until - from && i < MOST_RANGES; i++)
        __atomic_store_n(&ranges[(from + i) % MOST_RANGES].size, 0, __ATOMIC_RELAXED);
    unwind_cache_clear(&live_rules);
    // Release: a thread that sees the new epoch, and drops its own stacks, finds these caches
    // empty.
    __atomic_fetch_add(&live_modules_epoch, 1, __ATOMIC_RELEASE);
}
