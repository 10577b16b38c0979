// The modules of this process, as far as stacks have led into them. Shared by all its threads.
#pragma once

#include "unwind/unwind.h"

extern __attribute__((visibility("hidden"))) struct unwind_cache live_rules;
// Changes when addresses may have changed their meaning.
extern __attribute__((visibility("hidden"))) uint32_t live_modules_epoch;

// Zero-initialised it is empty.
struct module_range {
    uint64_t start, size;
    uint64_t to_frame; // added to an address, gives its wire frame
};

// The wire frame of an address. `last` saves the search while addresses stay in one module.
uint64_t live_modules_frame_slowly(struct module_range *last, uint64_t address);

static inline uint64_t live_modules_frame(struct module_range *last, uint64_t address) {
    return address - last->start < last->size ? address + last->to_frame
                                              : live_modules_frame_slowly(last, address);
}

// For after a library was unloaded.
void live_modules_forget(void);
