// The start of the hooks in a program that weft starts.
#include "hooks/calls/calls.h"
#include "hooks/windows/entry.h"
#include "hooks/windows/imports.h"
#include "hooks/windows/replacements.h"
#include "wire/windows/inject.h"

// False if there are none.
static bool start_features(const struct wire_settings *settings, bool is_first) {
    uint32_t features = settings->flags & (WIRE_RECORDS_HEAP | WIRE_RECORDS_LOCKS);
    if ((!features && !(calls.request.flags & WIRE_CALLS_GL) && !calls.request.rule_count) ||
        !entry_has_thread_slots()) {
        calls.request.flags = calls.request.rule_count = 0;
        return false;
    }
    if (!is_first)
        hook_note("weft's DLL came into a process late: the hooks miss what the DLLs of its "
                  "executable did as they started");
    hooked_features = features;
    return true;
}

void entry_start(HMODULE self) {
    bool is_first = inject_undo();
    entry_run_constructors();
    const struct wire_settings *settings = weft_hook_settings();
    if (!settings)
        return;
    library_calls_start();
    children_start(self);
    imports_patch(start_features(settings, is_first) ? REACH_LAUNCHED : REACH_CHILDREN);
}
