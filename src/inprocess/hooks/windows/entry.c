// The DLL's entry. It has no C runtime, so that it starts before the program's own does.
#include "hooks/windows/entry.h"

#include "hooks/calls/calls.h"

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

bool entry_has_thread_slots(void) {
    static bool has_slots;
    if (!has_slots && !(has_slots = claim_thread_slots()))
        hook_note("the hooks record nothing in a process: its DLLs have used up the first 64 TLS "
                  "slots");
    return has_slots;
}

// The linker's list starts with a word that is no function, and is run from its end.
void entry_run_constructors(void) {
    extern void (*__CTOR_LIST__[])(void);
    size_t count = 0;
    while (__CTOR_LIST__[count + 1])
        count++;
    for (; count; count--)
        __CTOR_LIST__[count]();
}

// Also the one export, since an import has to name something. The DLL does nothing at any end, so
// the hooks serve until the process's last instruction.
__declspec(dllexport) BOOL WINAPI weft_hooks_main(HMODULE self, DWORD reason, void *reserved);

BOOL WINAPI weft_hooks_main(HMODULE self, DWORD reason, void *reserved) {
    (void)reserved;
    if (reason == DLL_PROCESS_ATTACH) {
        int error = os_last_error();
        DisableThreadLibraryCalls(self);
        os_pin_this_copy();
        os_find_module((uintptr_t)self, &calls.self);
        entry_start(self);
        os_set_last_error(error);
    }
    return TRUE;
}
