// heap MODE: allocations that a test knows by their sizes. It imports heap_plugin.c's DLL.
#include <windows.h>

#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <string>
#include <thread>

#define OWN_FRAME extern "C" __attribute__((noinline))

extern "C" __declspec(dllimport) void *plugin_allocate(size_t size);

template <typename Function> static Function *look_up(HMODULE module, const char *name) {
    return reinterpret_cast<Function *>(reinterpret_cast<void *>(GetProcAddress(module, name)));
}

OWN_FRAME void use_runtime() {
    free(malloc(1001));
    free(calloc(2, 501));
    free(realloc(realloc(nullptr, 1003), 100004));
    _aligned_free(_aligned_realloc(_aligned_malloc(1005, 64), 1006, 64));
    _aligned_free(_aligned_offset_malloc(1007, 64, 8));
    static char text[1008];
    memset(text, 'x', sizeof text - 1);
    free(_strdup(text));
    operator delete(operator new(1009));
    operator delete[](operator new[](1024, std::align_val_t(64)), std::align_val_t(64));
    HMODULE other = GetModuleHandleW(L"ucrtbase.dll");
    look_up<void(void *)>(other, "free")(look_up<void *(size_t)>(other, "malloc")(1011));
    look_up<void(void *)>(other, "_aligned_free")(
        look_up<void *(size_t, size_t)>(other, "_aligned_malloc")(1012, 64));
    // This one has no hook of its own.
    look_up<void(void *)>(other, "free")(look_up<void *(void *, size_t, size_t)>(
        other, "_recalloc")(look_up<void *(size_t)>(other, "malloc")(1013), 2, 507));
}

OWN_FRAME void use_system() {
    HANDLE heap = GetProcessHeap();
    HeapFree(heap, 0, HeapReAlloc(heap, 0, HeapAlloc(heap, 0, 2001), 2002));
    LocalFree(LocalReAlloc(LocalAlloc(LMEM_FIXED, 2003), 2004, LMEM_MOVEABLE));
    GlobalFree(GlobalReAlloc(GlobalAlloc(GMEM_MOVEABLE, 2005), 0, GMEM_MODIFY));
    heap = HeapCreate(0, 0, 0);
    HeapAlloc(heap, 0, 2006);
    HeapAlloc(heap, 0, 2000007);
    HeapDestroy(heap);
}

// Prints the sizes of the blocks that it is given.
OWN_FRAME void take_texts() {
    const DWORD flags = FORMAT_MESSAGE_ALLOCATE_BUFFER | FORMAT_MESSAGE_FROM_STRING;
    void *texts[3] = {};
    char own[8];
    FormatMessageA(flags, "narrow", 0, 0, reinterpret_cast<char *>(&texts[0]), 0, nullptr);
    FormatMessageW(flags, L"wide", 0, 0, reinterpret_cast<wchar_t *>(&texts[1]), 0, nullptr);
    FormatMessageA(FORMAT_MESSAGE_FROM_STRING, "own", 0, 0, own, sizeof own, nullptr);
    look_up<HRESULT(HANDLE, void **)>(GetModuleHandleW(L"kernel32.dll"),
                                      "GetThreadDescription")(GetCurrentThread(), &texts[2]);
    for (void *text : texts) {
        printf("text of %u\n", static_cast<unsigned>(LocalSize(text)));
        LocalFree(text);
    }
}

static jmp_buf escape;

static LONG CALLBACK leave_the_allocator(EXCEPTION_POINTERS *) {
    longjmp(escape, 1);
}

// NOLINTBEGIN(clang-analyzer-unix.Malloc)
OWN_FRAME void fail_and_leak() {
    volatile size_t too_much = SIZE_MAX / 4;
    void *kept = malloc(3001);
    errno = 0;
    printf("failed %d", !malloc(too_much) && !realloc(kept, too_much) && !calloc(too_much, 8));
    printf(", errno %d\n", errno);
    void *handler = AddVectoredExceptionHandler(1, leave_the_allocator);
    if (!setjmp(escape))
        HeapAlloc(GetProcessHeap(), HEAP_GENERATE_EXCEPTIONS, too_much);
    RemoveVectoredExceptionHandler(handler);
    SysAllocStringByteLen(nullptr, 3100);
    SetLastError(77);
    errno = 78;
    _strdup(std::string(3001, 'x').c_str());
    DWORD error = GetLastError();
    printf("errors %lu %d\n", error, errno);
}
// NOLINTEND(clang-analyzer-unix.Malloc)

static void print_own_imports() {
    auto *base = reinterpret_cast<const char *>(GetModuleHandleW(nullptr));
    auto *headers = reinterpret_cast<const IMAGE_NT_HEADERS *>(
        base + reinterpret_cast<const IMAGE_DOS_HEADER *>(base)->e_lfanew);
    printf("imports at %lx\n",
           headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress);
}

// Each block is freed by another kind of callback, as its thread or the process ends.
static struct Holder {
    void *block;
    ~Holder() {
        free(block);
    }
} held_by_program{malloc(4001)};

static DWORD tls_slot = TLS_OUT_OF_INDEXES;

static void NTAPI free_from_slot(void *, DWORD reason, void *) {
    if (reason == DLL_THREAD_DETACH && tls_slot != TLS_OUT_OF_INDEXES)
        free(TlsGetValue(tls_slot));
}

__attribute__((used, section(".CRT$XLM"))) static const PIMAGE_TLS_CALLBACK callback =
    free_from_slot;

// It holds nothing itself: MinGW may free its storage ahead of its destructor.
struct Farewell {
    ~Farewell() {
        free(malloc(4004));
    }
};

OWN_FRAME void end_threads() {
    tls_slot = TlsAlloc();
    DWORD fls_slot = FlsAlloc(free);
    for (int i = 0; i < 20; i++)
        std::thread([=] {
            FlsSetValue(fls_slot, malloc(4002));
            TlsSetValue(tls_slot, malloc(4003));
            static thread_local Farewell farewell;
        }).join();
}

OWN_FRAME void call_plugin(const char *path, size_t size) {
    HMODULE plugin = LoadLibraryA(path);
    printf("%p\n", static_cast<void *>(plugin));
    for (int i = 0; i < 3; i++)
        look_up<void *(size_t)>(plugin, "plugin_allocate")(size);
    FreeLibrary(plugin);
}

static void *main_fiber;

OWN_FRAME void descend(int depth) {
    volatile char *room = static_cast<char *>(__builtin_alloca(3000));
    *room = 0;
    free(malloc(6001));
    if (depth)
        descend(depth - 1);
    SwitchToFiber(main_fiber);
}

OWN_FRAME void WINAPI run_fiber(void *depth) {
    descend(*static_cast<int *>(depth));
}

// Stacks that grow through their guard pages, and make way for others of another size.
OWN_FRAME void use_fibers() {
    main_fiber = ConvertThreadToFiber(nullptr);
    for (int round = 0; round < 10; round++) {
        int depth = round % 2 ? 2 : 400;
        void *fiber = CreateFiberEx(4096, round % 2 ? 64 << 10 : 4 << 20, 0, run_fiber, &depth);
        SwitchToFiber(fiber);
        DeleteFiber(fiber);
        free(malloc(6002));
    }
}

static void run_child(std::string command, char *environment) {
    STARTUPINFOA startup = {};
    startup.cb = sizeof startup;
    PROCESS_INFORMATION child;
    if (!CreateProcessA(nullptr, command.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED,
                        environment, nullptr, &startup, &child))
        exit(1);
    DWORD count = ResumeThread(child.hThread), status = 0;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    printf("suspended %lu, status %lu\n", count, status);
}

OWN_FRAME void start_children(const char *self) {
    std::string command = std::string("\"") + self + "\" child";
    char bare_environment[] = "ONLY=this\0";
    run_child(command, nullptr);
    run_child(command, bare_environment);
    printf("status %d\n", system(command.c_str()));
}

static std::atomic<void *> traded;
static std::atomic<int> changed_errors;

// Each frees what another may have allocated, so that addresses pass between threads.
OWN_FRAME DWORD WINAPI trade(void *) {
    for (int i = 1; i <= 20000; i++) {
        SetLastError(i);
        void *block = HeapAlloc(GetProcessHeap(), 0, 601);
        block = HeapReAlloc(GetProcessHeap(), 0, block, 1602);
        HeapFree(GetProcessHeap(), 0, traded.exchange(block));
        changed_errors += GetLastError() != static_cast<DWORD>(i);
    }
    return 0;
}

OWN_FRAME void trade_and_die() {
    HANDLE threads[4];
    for (HANDLE &thread : threads)
        thread = CreateThread(nullptr, 0, trade, nullptr, 0, nullptr);
    WaitForMultipleObjects(ARRAYSIZE(threads), threads, TRUE, INFINITE);
    printf("changed %d\n", changed_errors.load());
    fflush(stdout);
    TerminateProcess(GetCurrentProcess(), 9);
}

OWN_FRAME void churn() {
    for (int i = 0; i < 200000; i++) {
        void *block = malloc(500);
        if (i % 2)
            free(block);
        HeapFree(GetProcessHeap(), 0, HeapAlloc(GetProcessHeap(), 0, 300));
    }
}

int main(int, char **argv) {
    std::string mode = argv[1];
    if (mode == "forms") {
        use_runtime();
        use_system();
        take_texts();
        fail_and_leak();
        end_threads();
        use_fibers();
        print_own_imports();
    } else if (mode == "plugins") {
        call_plugin(argv[2], 5001);
        call_plugin(argv[3], 5002);
    } else if (mode == "children") {
        start_children(argv[0]);
    } else if (mode == "child") {
        plugin_allocate(7001);
        return 7;
    } else if (mode == "trade") {
        trade_and_die();
    } else if (mode == "churn") {
        churn();
    }
}
