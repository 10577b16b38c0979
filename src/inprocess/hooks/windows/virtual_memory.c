// The pages that a program commits for itself. What the system's heap commits is in its blocks, and
// an address range that is only reserved takes no memory.
#include "hooks/heap/heap.h"
#include "hooks/windows/replacements.h"

#include <windows.h>

static __typeof__(VirtualAlloc) *next_alloc;
static __typeof__(VirtualAllocEx) *next_alloc_ex;
static __typeof__(VirtualAllocExNuma) *next_alloc_numa;
static void *(*next_alloc_2)(HANDLE, void *, SIZE_T, ULONG, ULONG, void *, ULONG);
static __typeof__(VirtualFree) *next_free;
static __typeof__(VirtualFreeEx) *next_free_ex;

static bool is_recorded(HANDLE process) {
    int error = os_last_error();
    bool is_own = !process || process == GetCurrentProcess() ||
                  GetProcessId(process) == GetCurrentProcessId();
    os_set_last_error(error);
    return is_own && has_feature(WIRE_RECORDS_HEAP) && heap_thread.bytes_left < INSIDE;
}

// All pages that the range touches.
static void record(enum wire_kind kind, uintptr_t start, uintptr_t end) {
    start -= start % os_page_bytes();
    end += -end % os_page_bytes();
    heap_record(&(struct event){.kind = kind, .values = {start, end - start}});
}

static void *committed(HANDLE process, void *wanted, SIZE_T size, DWORD type, void *memory) {
    if (memory && type & MEM_COMMIT && is_recorded(process))
        record(WIRE_MAP, (uintptr_t)memory, (uintptr_t)(wanted ? wanted : memory) + size);
    return memory;
}

// That of the reservation which starts there, or `base` itself if none does.
static uintptr_t end_of(char *base) {
    int error = os_last_error();
    char *end = base;
    for (MEMORY_BASIC_INFORMATION region; VirtualQuery(end, &region, sizeof region) &&
                                          region.State != MEM_FREE &&
                                          region.AllocationBase == base;)
        end = (char *)region.BaseAddress + region.RegionSize;
    os_set_last_error(error);
    return (uintptr_t)end;
}

// The system refuses to release with a size, except to split a placeholder, which holds no pages.
static void note_end(HANDLE process, void *address, SIZE_T size, DWORD type) {
    if (!address || (size && !(type & MEM_DECOMMIT)) || !is_recorded(process))
        return;
    uintptr_t end = size ? (uintptr_t)address + size : end_of(address);
    if (end > (uintptr_t)address)
        record(WIRE_UNMAP, (uintptr_t)address, end);
}

static void *hook_alloc(void *address, SIZE_T size, DWORD type, DWORD protection) {
    return committed(NULL, address, size, type, next_alloc(address, size, type, protection));
}

static void *hook_alloc_ex(HANDLE process, void *address, SIZE_T size, DWORD type,
                           DWORD protection) {
    return committed(process, address, size, type,
                     next_alloc_ex(process, address, size, type, protection));
}

static void *hook_alloc_numa(HANDLE process, void *address, SIZE_T size, DWORD type,
                             DWORD protection, DWORD node) {
    return committed(process, address, size, type,
                     next_alloc_numa(process, address, size, type, protection, node));
}

static void *hook_alloc_2(HANDLE process, void *address, SIZE_T size, ULONG type, ULONG protection,
                          void *parameters, ULONG count) {
    return committed(process, address, size, type,
                     next_alloc_2(process, address, size, type, protection, parameters, count));
}

static BOOL hook_free(void *address, SIZE_T size, DWORD type) {
    note_end(NULL, address, size, type);
    return next_free(address, size, type);
}

static BOOL hook_free_ex(HANDLE process, void *address, SIZE_T size, DWORD type) {
    note_end(process, address, size, type);
    return next_free_ex(process, address, size, type);
}

uint64_t virtual_memory_replacement(const struct import *import) {
    static const struct system_hook hooks[] = {
        {"VirtualAlloc", &next_alloc, hook_alloc},
        {"VirtualAllocEx", &next_alloc_ex, hook_alloc_ex},
        {"VirtualAllocExNuma", &next_alloc_numa, hook_alloc_numa},
        {"VirtualAlloc2", &next_alloc_2, hook_alloc_2},
        {"VirtualFree", &next_free, hook_free},
        {"VirtualFreeEx", &next_free_ex, hook_free_ex}};
    return has_feature(WIRE_RECORDS_HEAP) ? system_replacement(import, hooks, ARRAYSIZE(hooks)) : 0;
}
