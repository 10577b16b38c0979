#include "hooks/services.h"

#include "runtime/core.h"
#include "runtime/front.h"
#include "runtime/live_modules.h"

DECLARE_NEXT(dlclose)

const struct wire_settings *weft_hook_settings(void) {
    return front_start() ? &recording.settings : NULL;
}

void weft_hook_record(const struct event *event) {
    front_record(event);
}

bool weft_hook_find_module(uint64_t address, struct os_module *module) {
    return os_find_module(address, module);
}

// Another library may come to lie at the same addresses.
HOOK int dlclose(void *handle) {
    int result = next_dlclose()(handle);
    live_modules_forget();
    return result;
}
