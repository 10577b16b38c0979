#include "os/os.h"

#include "os/windows/link.h"
#include "os/windows/ntdll.h"

#include <string.h>

enum {
    // Asking whether the recorder lives is a system call, and a busy thread asks for each chunk.
    RECORDER_CHECK_PERIOD_MS = 50,
    // One event serves all threads that wait for room, so it may wake another than was meant.
    ROOM_CHECK_PERIOD_MS = 10,
};

struct link os_link;

_Static_assert(sizeof(struct thread_liveness_lock) <= sizeof(struct os_liveness_lock), "it fits");

uint32_t os_liveness_lock_hold(struct os_liveness_lock *liveness_lock) {
    struct thread_liveness_lock *own = (struct thread_liveness_lock *)liveness_lock;
    own->pid = os_process_id();
    own->tid = os_thread_id();
    own->created = thread_creation_time(GetCurrentThread());
    __atomic_store_n(&own->state, LIVENESS_LOCK_HELD, __ATOMIC_RELEASE);
    return os_thread_id();
}

void os_liveness_lock_cut(struct os_liveness_lock *liveness_lock) {
    __atomic_store_n(&((struct thread_liveness_lock *)liveness_lock)->state, LIVENESS_LOCK_CUT,
                     __ATOMIC_RELEASE);
}

static bool recorder_has_ended(void) {
    static uint64_t checked_ms;
    static HANDLE ended;
    HANDLE recorder = os_link.recorder;
    uint64_t now_ms = GetTickCount64();
    if (now_ms - __atomic_load_n(&checked_ms, __ATOMIC_RELAXED) >= RECORDER_CHECK_PERIOD_MS) {
        __atomic_store_n(&checked_ms, now_ms, __ATOMIC_RELAXED);
        if (WaitForSingleObject(recorder, 0) == WAIT_OBJECT_0)
            __atomic_store_n(&ended, recorder, __ATOMIC_RELAXED);
    }
    return __atomic_load_n(&ended, __ATOMIC_RELAXED) == recorder;
}

bool os_liveness_lock_is_cut(const struct os_liveness_lock *liveness_lock) {
    const struct thread_liveness_lock *held = (const struct thread_liveness_lock *)liveness_lock;
    return __atomic_load_n(&held->state, __ATOMIC_ACQUIRE) == LIVENESS_LOCK_CUT ||
           (os_link.recorder && held->pid == os_link.recorder_pid && recorder_has_ended());
}

void os_wait_while(uint32_t *word, uint32_t value, uint32_t timeout_us) {
    bool is_bell = word == os_link.bell_word;
    for (DWORD left_ms = (timeout_us + 999) / 1000, step_ms;
         left_ms && __atomic_load_n(word, __ATOMIC_SEQ_CST) == value; left_ms -= step_ms) {
        step_ms = is_bell || left_ms < ROOM_CHECK_PERIOD_MS ? left_ms : ROOM_CHECK_PERIOD_MS;
        if (WaitForSingleObject(is_bell ? os_link.bell : os_link.room, step_ms) != WAIT_TIMEOUT)
            return;
    }
}

void os_wake_all(uint32_t *word) {
    SetEvent(word == os_link.bell_word ? os_link.bell : os_link.room);
}

// Reading a guard page would use it up, and the stack behind it could no longer grow.
bool os_is_readable(const void *address) {
    MEMORY_BASIC_INFORMATION region;
    return VirtualQuery(address, &region, sizeof region) && region.State == MEM_COMMIT &&
           !(region.Protect & (PAGE_NOACCESS | PAGE_GUARD | PAGE_EXECUTE));
}

uint64_t os_clock_ns(void) {
    LARGE_INTEGER now, hz;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&hz);
    return (uint64_t)(now.QuadPart / hz.QuadPart * 1000000000 +
                      now.QuadPart % hz.QuadPart * 1000000000 / hz.QuadPart);
}

uint32_t os_process_id(void) {
    return GetCurrentProcessId();
}

uint32_t os_parent_id(void) {
    return (uint32_t)ntdll_process_facts(GetCurrentProcess()).InheritedFromUniqueProcessId;
}

uint32_t os_thread_id(void) {
    return GetCurrentThreadId();
}

uint32_t os_known_thread_id(void) {
    return GetCurrentThreadId();
}

size_t os_page_bytes(void) {
    return 4096;
}

// Not by VirtualAlloc. A copy of the runtime in the program would reach the hook of that, and its
// pages would pass for the program's.
void *os_map_private(size_t bytes) {
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE,
                                        (DWORD)(bytes >> 32), (DWORD)bytes, NULL);
    void *memory = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0) : NULL;
    if (section)
        CloseHandle(section);
    return memory;
}

void *os_map_inherited(size_t bytes) {
    return os_map_private(bytes);
}

void os_unmap(void *memory, size_t bytes) {
    (void)bytes;
    UnmapViewOfFile(memory);
}

// A view cannot replace another in one step.
bool os_move_over(void *memory, size_t bytes, void *place) {
    (void)memory, (void)bytes, (void)place;
    return false;
}

// Pages that are reset need not be kept, and unlocking takes them out of the working set.
void os_discard(void *memory, size_t bytes) {
    memset(memory, 0, bytes);
    size_t skipped = -(uintptr_t)memory % os_page_bytes();
    if (bytes < skipped + os_page_bytes())
        return;
    bytes = (bytes - skipped) / os_page_bytes() * os_page_bytes();
    VirtualAlloc((char *)memory + skipped, bytes, MEM_RESET, PAGE_READWRITE);
    VirtualUnlock((char *)memory + skipped, bytes);
}

// A job object limits what is committed, not what is mapped.
uint64_t os_address_space_limit(void) {
    return UINT64_MAX;
}

void os_run_aside(void (*work)(void *context), void *context) {
    work(context);
}

bool os_has_memory_checker(void) {
    return false;
}

void os_hold_memory_checks(int change) {
    (void)change;
}

// There is no fork.
void os_after_fork(void (*in_child)(void)) {
    (void)in_child;
}
