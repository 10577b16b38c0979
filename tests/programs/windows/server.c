// Prints its pid, and then answers each line: it works in a zone, allocates, and waits for a lock.
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>
#include <windows.h>

SRWLOCK ledger;
void *volatile kept;

__attribute__((noinline)) static void compute(void) {
    for (ULONGLONG end = GetTickCount64() + 200; GetTickCount64() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static DWORD WINAPI visit_ledger(void *unused) {
    AcquireSRWLockExclusive(&ledger);
    ReleaseSRWLockExclusive(&ledger);
    return unused != NULL;
}

__attribute__((noinline)) static void serve(void) {
    WEFT_ZONE("request");
    AcquireSRWLockExclusive(&ledger);
    HANDLE visitor = CreateThread(NULL, 0, visit_ledger, NULL, 0, NULL);
    compute();
    ReleaseSRWLockExclusive(&ledger);
    WaitForSingleObject(visitor, INFINITE);
    for (int i = 0; i < 10; i++)
        kept = malloc(1234);
}

extern void *import_of_malloc __asm__("__imp_malloc");

int main(void) {
    void *at_first = import_of_malloc;
    compute();
    printf("%lu\n", GetCurrentProcessId());
    for (char line[16]; fflush(stdout), fgets(line, sizeof line, stdin);) {
        serve();
        puts(*(void *volatile *)&import_of_malloc == at_first ? "plain" : "hooked");
    }
    return 0;
}
