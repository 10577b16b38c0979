// The DLL's entry. It has no C runtime, so that it starts before the program's own does.
#include "hooks/calls/calls.h"
#include "hooks/windows/imports.h"
#include "hooks/windows/replacements.h"
#include "wire/windows/inject.h"

intptr_t thread_slots_offset;

// Windows hands out the lowest free slot.
static bool claim_thread_slots(void) {
    DWORD first = TlsAlloc(), count = 1;
    while (count < THREAD_SLOTS && first < TLS_MINIMUM_AVAILABLE) {
        DWORD slot = TlsAlloc();
        if (slot == first + count) {
            count++;
        } else {
            first = slot;
            count = 1;
        }
    }
    thread_slots_offset = TEB_TLS_SLOTS + (intptr_t)(first * sizeof(void *));
    return first <= TLS_MINIMUM_AVAILABLE - THREAD_SLOTS;
}

// The linker's list starts with a word that is no function, and is run from its end.
static void run_constructors(void) {
    extern void (*__CTOR_LIST__[])(void);
    size_t count = 0;
    while (__CTOR_LIST__[count + 1])
        count++;
    for (; count; count--)
        __CTOR_LIST__[count]();
}

// False if there are none.
static bool start_features(const struct wire_settings *settings, bool is_first) {
    if (!(settings->flags & WIRE_RECORDS_HEAP) && !(calls.request.flags & WIRE_CALLS_GL))
        return false;
    if (!claim_thread_slots()) {
        hook_note("--heap and --gl record nothing in a process: its DLLs have used up the first 64 "
                  "TLS slots");
        calls.request.flags = 0;
        return false;
    }
    if (!is_first)
        hook_note("weft's DLL came into a process late: --heap and --gl miss what the DLLs of its "
                  "executable did as they started");
    if (settings->flags & WIRE_RECORDS_HEAP)
        heap_start();
    return true;
}

static void start(HMODULE self) {
    bool is_first = inject_undo();
    os_pin_this_copy();
    run_constructors();
    const struct wire_settings *settings = weft_hook_settings();
    if (!settings)
        return;
    calls_take_request();
    os_find_module((uintptr_t)start, &calls.self);
    children_start(self);
    imports_start(start_features(settings, is_first));
}

// Also the one export, since an import has to name something. The DLL does nothing at any end, so
// the hooks serve until the process's last instruction.
__declspec(dllexport) BOOL WINAPI weft_hooks_main(HMODULE self, DWORD reason, void *reserved);

BOOL WINAPI weft_hooks_main(HMODULE self, DWORD reason, void *reserved) {
    (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) {
        int error = os_last_error();
        DisableThreadLibraryCalls(self);
        start(self);
        os_set_last_error(error);
    }
    return TRUE;
}
