// Threads and a child that each spend a known CPU time, beside threads that only wait.
#include "burn.h"

#include <malloc.h>
#include <stdio.h>

static HANDLE is_over, pipe_out, pipe_in;

static void name_thread(const wchar_t *name) {
    HRESULT(WINAPI * describe)
    (HANDLE, PCWSTR) =
        (void *)GetProcAddress(GetModuleHandleA("kernelbase"), "SetThreadDescription");
    describe(GetCurrentThread(), name);
}

NOINLINE static void heavy(void) {
    burn_ms(300);
}

NOINLINE static void with_frame_register(size_t bytes) {
    char *room = alloca(bytes);
    __asm__ volatile("" : : "r"(room) : "memory");
    heavy();
    KEEP_FRAME();
}

NOINLINE static void light(void) {
    burn_ms(100);
}

NOINLINE static void in_child(void) {
    burn_ms(150);
}

NOINLINE static void between_naps(void) {
    spin(4000000);
}

static DWORD WINAPI paced(void *unused) {
    (void)unused;
    name_thread(L"paced \u00e9");
    while (user_ms() < 150) {
        between_naps();
        Sleep(3);
    }
    return 0;
}

static DWORD WINAPI waiter(void *unused) {
    (void)unused;
    name_thread(L"waiter");
    return WaitForSingleObject(is_over, INFINITE);
}

static DWORD WINAPI reader(void *unused) {
    char byte;
    DWORD count;
    name_thread(L"reader");
    return ReadFile(pipe_out, &byte, 1, &count, unused);
}

static void run_child(const char *program) {
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    char command[] = "cpu_family child";
    if (CreateProcessA(program, command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child))
        WaitForSingleObject(child.hProcess, INFINITE);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        in_child();
        return 0;
    }
    is_over = CreateEventA(NULL, TRUE, FALSE, NULL);
    CreatePipe(&pipe_out, &pipe_in, NULL, 0);
    HANDLE waiting[] = {CreateThread(NULL, 0, waiter, NULL, 0, NULL),
                        CreateThread(NULL, 0, reader, NULL, 0, NULL)};
    WaitForSingleObject(CreateThread(NULL, 0, paced, NULL, 0, NULL), INFINITE);
    with_frame_register(20000 + (size_t)argc);
    light();
    run_child(argv[0]);
    SetEvent(is_over);
    CloseHandle(pipe_in);
    WaitForMultipleObjects(2, waiting, TRUE, INFINITE);
    puts("done");
    return 3;
}
