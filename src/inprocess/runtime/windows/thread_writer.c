// A TlsAlloc slot. MinGW's __thread allocates, and is freed ahead of the thread's last destructors;
// a slot has no destructor and lasts as long as the thread.
#include "runtime/thread_writer.h"

#include "os_thread.h"

#include <windows.h>

static DWORD slot = TLS_OUT_OF_INDEXES;

bool thread_writer_claim(void) {
    if (slot == TLS_OUT_OF_INDEXES)
        slot = TlsAlloc();
    return slot != TLS_OUT_OF_INDEXES;
}

// The first slots lie in the thread's block, and the rest in an array that is made on demand.
struct writer **thread_writer(void) {
    if (slot < TLS_MINIMUM_AVAILABLE)
        return (struct writer **)((char *)os_thread_word(TEB_SELF) + thread_writer_offset(true));
    if (!os_thread_word(TEB_MORE_TLS_SLOTS) && !TlsSetValue(slot, NULL))
        return NULL;
    return (struct writer **)os_thread_word(TEB_MORE_TLS_SLOTS) + (slot - TLS_MINIMUM_AVAILABLE);
}

intptr_t thread_writer_offset(bool is_resident) {
    (void)is_resident;
    return slot < TLS_MINIMUM_AVAILABLE ? TEB_TLS_SLOTS + (intptr_t)(slot * sizeof(void *)) : 0;
}
