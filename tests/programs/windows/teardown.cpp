// teardown THREADS PLUGIN: zones from each place where Windows and MinGW run code as a thread or
// the process ends. Prints how often each ran, and by how much the process grew.
#include <weft.h>

#include <windows.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace {

// Not members: MinGW may have freed a thread_local object before it calls its destructor.
std::atomic<int> local_destructors, fls_callbacks, tls_callbacks;
DWORD fls_slot;

struct Local {
    ~Local() {
        WEFT_ZONE("thread_local destructor");
        WEFT_ZONE_TEXT("%d of %s", local_destructors++, "many");
    }
};

struct Static {
    Static() {
        WEFT_ZONE("static constructor");
    }
    ~Static() {
        WEFT_ZONE("static destructor");
    }
} at_both_ends;

void WINAPI fls_callback(void *) {
    WEFT_ZONE("FLS callback");
    fls_callbacks++;
}

void NTAPI tls_callback(void *, DWORD reason, void *) {
    if (reason == DLL_PROCESS_ATTACH) {
        WEFT_ZONE("TLS callback at the start");
    } else if (reason == DLL_THREAD_DETACH) {
        WEFT_ZONE("TLS callback");
        WEFT_ZONE_TEXT("%.1f", tls_callbacks++ / 2.0);
    }
}

// MinGW's own lie between these two, and free its thread-local storage.
__attribute__((section(".CRT$XLAB"), used)) const PIMAGE_TLS_CALLBACK earliest = tls_callback;
__attribute__((section(".CRT$XLY"), used)) const PIMAGE_TLS_CALLBACK latest = tls_callback;

DWORD WINAPI live(void *is_silent) {
    if (!is_silent) {
        WEFT_ZONE("life");
    }
    static thread_local Local local;
    FlsSetValue(fls_slot, &fls_slot);
    return 0;
}

// Every other thread has its very first event at its end.
void run_thread(int number) {
    void *is_silent = number % 2 ? &fls_slot : nullptr;
#ifdef _GLIBCXX_HAS_GTHREADS // which GCC has for the win32 model only from version 13
    if (number % 4 >= 2)
        return std::thread(live, is_silent).join();
#endif
    HANDLE thread = CreateThread(nullptr, 0, live, is_silent, 0, nullptr);
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

struct Holdings {
    long long heap_blocks = 0, private_bytes = 0, handles = 0;

    Holdings() {
        HANDLE heaps[32];
        for (DWORD i = GetProcessHeaps(32, heaps); i--;)
            for (PROCESS_HEAP_ENTRY entry = {}; HeapWalk(heaps[i], &entry);)
                heap_blocks += (entry.wFlags & PROCESS_HEAP_ENTRY_BUSY) != 0;
        MEMORY_BASIC_INFORMATION region;
        for (char *at = nullptr; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
            if (region.State == MEM_COMMIT && region.Type == MEM_PRIVATE)
                private_bytes += (long long)region.RegionSize;
        // Wine's GetProcessHandleCount() always says 0.
        DWORD flags;
        for (uintptr_t handle = 4; handle < 4096; handle += 4)
            handles += GetHandleInformation((HANDLE)handle, &flags);
    }
};

void at_exit() {
    WEFT_ZONE("atexit");
}

} // namespace

int main(int, char **argv) {
    enum { WARMING_UP = 100 };
    fls_slot = FlsAlloc(fls_callback);
    atexit(at_exit);
    if (!LoadLibraryA(argv[2]))
        return 99;
    for (int i = 0; i < WARMING_UP; i++)
        run_thread(i);
    Holdings before;
    for (int i = WARMING_UP; i < atoi(argv[1]); i++)
        run_thread(i);
    Holdings after;
    printf("%d %d %d %lld %lld %lld\n", local_destructors.load(), fls_callbacks.load(),
           tls_callbacks.load(), after.heap_blocks - before.heap_blocks,
           after.private_bytes - before.private_bytes, after.handles - before.handles);
}
