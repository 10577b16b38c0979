// cpu_odd_code DLL...: spends CPU time where stacks are hard to take. Each DLL takes its turn as
// plugin.dll, and its address is printed.
#include "burn.h"

#include <stdio.h>
#include <string.h>

static void *main_fiber;

NOINLINE static void at_the_bottom(void) {
    burn_ms(100);
}

NOINLINE static void recurse(int levels) {
    char room[1000];
    __asm__ volatile("" : : "r"(room) : "memory");
    if (levels)
        recurse(levels - 1);
    else
        at_the_bottom();
    KEEP_FRAME();
}

NOINLINE static void in_fiber(void) {
    burn_ms(100);
}

static void WINAPI fiber(void *unused) {
    (void)unused;
    in_fiber();
    SwitchToFiber(main_fiber);
}

// Its time goes to the stack probe, which pushes registers and has no unwind information.
NOINLINE static void with_large_frame(void) {
    char room[200000];
    __asm__ volatile("" : : "r"(room) : "memory");
}

NOINLINE static void probe_often(void) {
    for (int64_t end_ms = user_ms() + 100; user_ms() < end_ms;)
        for (int i = 0; i < 20000; i++)
            with_large_frame();
}

NOINLINE static void run_generated_code(void) {
    // push rbp; mov rbp, rsp; again: dec ecx; jnz again; pop rbp; ret
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3};
    void (*count_down)(int) = VirtualAlloc(NULL, sizeof code, MEM_COMMIT, PAGE_EXECUTE_READWRITE);
    memcpy(count_down, code, sizeof code);
    for (int64_t end_ms = user_ms() + 100; user_ms() < end_ms;)
        count_down(2000000);
}

NOINLINE static void run_plugin(const char *source) {
    CopyFileA(source, "plugin.dll", FALSE);
    HMODULE plugin = LoadLibraryA(".\\plugin.dll");
    printf("%p\n", (void *)plugin);
    GetProcAddress(plugin, "run")();
    FreeLibrary(plugin);
    DeleteFileA("plugin.dll");
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        run_plugin(argv[i]);
    recurse(400);
    probe_often();
    run_generated_code();
    main_fiber = ConvertThreadToFiber(NULL);
    SwitchToFiber(CreateFiber(0, fiber, NULL));
    return 0;
}
