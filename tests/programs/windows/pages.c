// Commits and frees pages, and leaves 3 MiB of them.
#include <windows.h>

enum { MIB = 1 << 20 };

__attribute__((noinline)) static char *grow_arena(char *arena, int at) {
    char *volatile part = VirtualAlloc(arena + at * MIB, MIB, MEM_COMMIT, PAGE_READWRITE);
    return part;
}

int main(void) {
    char *arena = VirtualAlloc(NULL, 64 * MIB, MEM_RESERVE, PAGE_NOACCESS);
    for (int at = 0; at < 4; at++)
        grow_arena(arena, at);
    grow_arena(arena, 0);
    VirtualFree(arena + MIB, MIB, MEM_DECOMMIT);
    char *whole = VirtualAllocEx(GetCurrentProcess(), NULL, 8 * MIB - 5, MEM_RESERVE | MEM_COMMIT,
                                 PAGE_READWRITE);
    VirtualProtect(whole, MIB, PAGE_READONLY, &(DWORD){0});
    return !VirtualFree(whole, 0, MEM_RELEASE);
}
