// Zones from under the loader's lock.
#include <weft.h>

#include <windows.h>

__declspec(dllexport) void run(void) {
    WEFT_ZONE("in the plugin");
}

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void *is_exiting) {
    (void)module;
    if (reason == DLL_PROCESS_ATTACH) {
        WEFT_ZONE("DllMain: loaded");
    } else if (reason == DLL_THREAD_DETACH) {
        WEFT_ZONE("DllMain: thread ends");
    } else if (reason == DLL_PROCESS_DETACH) {
        WEFT_ZONE_DYNAMIC(is_exiting ? "DllMain: process ends" : "DllMain: unloaded");
    }
    return TRUE;
}
