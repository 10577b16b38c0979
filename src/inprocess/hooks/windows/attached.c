// The start and the end of the hooks in a process that was running. See os/windows/sections.h.
#include "hooks/heap/heap.h"
#include "hooks/windows/entry.h"
#include "hooks/windows/imports.h"
#include "hooks/windows/replacements.h"
#include "os/windows/sections.h"

// A recorder that was killed has left its hooks in.
static DWORD WINAPI control(void *turns_on) {
    __atomic_store_n(&hooked_features, 0, __ATOMIC_SEQ_CST);
    imports_patch(REACH_NOTHING);
    const struct wire_settings *settings = turns_on ? weft_hook_settings() : NULL;
    if (!settings || !entry_has_thread_slots())
        return false;
    sampling_start_anew();
    locks_forget_owners();
    __atomic_store_n(&hooked_features, settings->flags & (WIRE_RECORDS_HEAP | WIRE_RECORDS_LOCKS),
                     __ATOMIC_SEQ_CST);
    imports_patch(REACH_ATTACHED);
    return true;
}

__attribute__((section(SECTION_OF_CONTROL), used)) static const LPTHREAD_START_ROUTINE mark =
    control;

void entry_start(HMODULE self) {
    (void)self;
    entry_run_constructors();
}
