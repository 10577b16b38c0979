// marked_host PLUGIN [TLS SLOTS TO TAKE FIRST]: has no marks, and loads a plugin that has, twice.
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static DWORD WINAPI run_in(void *plugin) {
    ((void (*)(void))GetProcAddress(plugin, "run"))();
    return 0;
}

int main(int argc, char **argv) {
    for (int slots = argc > 2 ? atoi(argv[2]) : 0; slots > 0; slots--)
        TlsSetValue(TlsAlloc(), argv);
    for (int round = 0; round < 2; round++) {
        HMODULE plugin = LoadLibraryA(argv[1]);
        run_in(plugin);
        WaitForSingleObject(CreateThread(NULL, 0, run_in, plugin, 0, NULL), INFINITE);
        FreeLibrary(plugin);
        puts(GetModuleHandleA(argv[1]) ? "still loaded" : "unloaded");
    }
    return 0;
}
