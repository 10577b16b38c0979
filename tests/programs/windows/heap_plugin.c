// A DLL without start-up code, which takes the heap from ucrtbase through an API set.
// -DWORKER=NAME names its function, and -DROOM=BYTES sizes that one's frame.
#include <stdlib.h>
#include <windows.h>

#ifndef ROOM
#define ROOM 8
#endif

static void *held;

__attribute__((noinline)) static void *WORKER(size_t size) {
    void *volatile room[ROOM / sizeof(void *)];
    room[0] = malloc(size);
    return room[0];
}

__declspec(dllexport) void *plugin_allocate(size_t size) {
    void *volatile block = WORKER(size);
    return block;
}

BOOL WINAPI DllMainCRTStartup(HINSTANCE self, DWORD reason, void *reserved) {
    (void)self, (void)reserved;
    if (reason == DLL_PROCESS_ATTACH)
        held = malloc(8001);
    else if (reason == DLL_PROCESS_DETACH)
        free(held);
    return TRUE;
}
