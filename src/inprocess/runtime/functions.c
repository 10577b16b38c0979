#include "runtime/functions.h"

#include "runtime/live_modules.h"
#include "runtime/sites.h"

struct function_sites function_sites;
static bool is_in_use;

static uint32_t define(uint64_t function) {
    uint64_t frame = live_modules_frame_slowly(&(struct module_range){0}, function);
    char digits[17] = "";
    for (int i = 15; i >= 0; i--, frame /= 16)
        digits[i] = "0123456789abcdef"[frame % 16];
    return sites_share(&(struct weft_site){.name = digits, .color = WIRE_SITE_OF_FUNCTION});
}

uint32_t functions_site_id(uint64_t function) {
    uint32_t id = function_site(&function_sites, function);
    const struct recording *recording = core_recording();
    if (!id && (id = define(function))) {
        __atomic_store_n(&is_in_use, true, __ATOMIC_RELAXED);
        // Release: a thread that finds the id may use it at once, as its site is stored.
        __atomic_store_n(&function_sites.entries[function_index(function)],
                         function_entry(function, id), __ATOMIC_RELEASE);
        if (core_has_left(recording))
            functions_forget();
    }
    return id;
}

bool functions_are_in_use(void) {
    return __atomic_load_n(&is_in_use, __ATOMIC_RELAXED);
}

void functions_forget(void) {
    if (!functions_are_in_use())
        return;
    for (size_t i = 0; i < FUNCTION_ENTRIES; i++)
        if (__atomic_load_n(&function_sites.entries[i], __ATOMIC_RELAXED))
            __atomic_store_n(&function_sites.entries[i], 0, __ATOMIC_RELAXED);
}
