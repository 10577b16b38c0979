// Makes a thread wait for each kind of lock, which another holds for 100 ms.
#include <stdio.h>
#include <windows.h>

#define NOINLINE __attribute__((noinline))

CRITICAL_SECTION section;
SRWLOCK slim, shared, guard;
CONDITION_VARIABLE condition;
volatile LONG word;
static HANDLE is_held;

static void linger(void) {
    SetEvent(is_held);
    Sleep(100);
}

NOINLINE static void lock_word(void) {
    while (InterlockedExchange(&word, 1))
        WaitOnAddress(&word, &(LONG){1}, sizeof word, INFINITE);
}

NOINLINE static DWORD WINAPI hold_section(void *unused) {
    EnterCriticalSection(&section);
    EnterCriticalSection(&section);
    LeaveCriticalSection(&section);
    linger();
    LeaveCriticalSection(&section);
    return unused != NULL;
}

NOINLINE static DWORD WINAPI hold_slim(void *lock) {
    AcquireSRWLockExclusive(lock);
    linger();
    ReleaseSRWLockExclusive(lock);
    return 0;
}

NOINLINE static DWORD WINAPI hold_word(void *unused) {
    lock_word();
    linger();
    word = 0;
    WakeByAddressSingle((void *)&word);
    return unused != NULL;
}

static void start(LPTHREAD_START_ROUTINE holder, void *lock) {
    CloseHandle(CreateThread(NULL, 0, holder, lock, 0, NULL));
    WaitForSingleObject(is_held, INFINITE);
}

int main(void) {
    is_held = CreateEventA(NULL, FALSE, FALSE, NULL);
    InitializeCriticalSection(&section);
    start(hold_section, NULL);
    SetLastError(77);
    printf("%d", TryEnterCriticalSection(&section));
    SetLastError(77);
    EnterCriticalSection(&section);
    printf(" %lu", GetLastError());
    start(hold_slim, &slim);
    AcquireSRWLockExclusive(&slim);
    start(hold_slim, &shared);
    AcquireSRWLockShared(&shared);
    start(hold_word, NULL);
    lock_word();
    AcquireSRWLockExclusive(&guard);
    printf(" %d", SleepConditionVariableSRW(&condition, &guard, 20, 0));
    printf(" %lu\n", GetLastError());
    return 0;
}
