// weft's private mappings. They are listed, so that they can be told from the program's, and they
// stay unlocked in a program that has called mlockall.
#include "os/linux/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static struct range_list first_list;
static bool locks_new_mappings;

static char *map(size_t bytes, long descriptor) {
    int flags = descriptor < 0 ? ANONYMOUS : MAP_SHARED | MAP_NORESERVE;
    void *memory =
        (void *)syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE, flags, descriptor, (off_t)0);
    return memory == MAP_FAILED ? NULL : memory;
}

// Of a mapping that holds nothing yet. The kernel refuses to drop locked pages.
static bool is_locked(void *memory, size_t bytes) {
    return syscall(SYS_madvise, memory, bytes, MADV_DONTNEED) != 0 && errno == EINVAL;
}

// A mapping that grows keeps its flags, so only its first page is ever locked.
static void *grow_from_a_page(size_t bytes, long descriptor) {
    char *page = map(1, descriptor);
    if (!page)
        return NULL;
    syscall(SYS_munlock, page, 1);
    void *memory = (void *)syscall(SYS_mremap, page, 1, bytes, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED)
        syscall(SYS_munmap, page, 1);
    return memory == MAP_FAILED ? NULL : memory;
}

void *memory_map_unlocked(size_t bytes, long descriptor) {
    if (!__atomic_load_n(&locks_new_mappings, __ATOMIC_RELAXED)) {
        char *memory = map(bytes, descriptor);
        if (memory ? !is_locked(memory, 1) : errno != EAGAIN)
            return memory;
        if (memory)
            syscall(SYS_munmap, memory, bytes);
        __atomic_store_n(&locks_new_mappings, true, __ATOMIC_RELAXED);
    }
    return grow_from_a_page(bytes, descriptor);
}

static struct range_list *next_list(struct range_list *list) {
    struct range_list *next = __atomic_load_n(&list->next, __ATOMIC_ACQUIRE);
    struct range_list *fresh = next ? NULL : memory_map_unlocked(sizeof *fresh, -1);
    if (!fresh)
        return next;
    if (__atomic_compare_exchange_n(&list->next, &next, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return fresh;
    syscall(SYS_munmap, fresh, sizeof *fresh);
    return next;
}

static uintptr_t end_of(const void *memory, size_t bytes) {
    return (uintptr_t)memory + ((bytes + os_page_bytes() - 1) & -os_page_bytes());
}

void memory_list(void *memory, size_t bytes) {
    for (struct range_list *list = &first_list; list; list = next_list(list))
        for (struct os_range *range = list->ranges; range < list->ranges + RANGES_PER_LIST; range++)
            if (!__atomic_load_n(&range->start, __ATOMIC_RELAXED) &&
                __atomic_compare_exchange_n(&range->start, &(uintptr_t){0}, (uintptr_t)memory,
                                            false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
                __atomic_store_n(&range->end, end_of(memory, bytes), __ATOMIC_RELAXED);
                return;
            }
}

#define EACH_RANGE(range)                                                                          \
    for (struct range_list *list = &first_list; list;                                              \
         list = __atomic_load_n(&list->next, __ATOMIC_ACQUIRE))                                    \
        for (struct os_range * (range) = list->ranges; (range) < list->ranges + RANGES_PER_LIST;   \
             (range)++)

// The range that ends at `end`, if there is one, is to end at `new_end`.
static void move_end(uintptr_t end, uintptr_t new_end) {
    EACH_RANGE(range) {
        if (__atomic_load_n(&range->end, __ATOMIC_RELAXED) != end)
            continue;
        bool is_gone = new_end <= range->start;
        __atomic_store_n(&range->end, is_gone ? 0 : new_end, __ATOMIC_RELAXED);
        if (is_gone)
            __atomic_store_n(&range->start, 0, __ATOMIC_RELEASE);
        return;
    }
}

struct os_range memory_next_own(uintptr_t address) {
    struct os_range next = {UINTPTR_MAX, UINTPTR_MAX};
    EACH_RANGE(range) {
        struct os_range seen = {__atomic_load_n(&range->start, __ATOMIC_RELAXED),
                                __atomic_load_n(&range->end, __ATOMIC_RELAXED)};
        if (seen.start && seen.end > address && seen.start < next.start)
            next = seen;
    }
    return next;
}

const struct range_list *memory_own_ranges(void) {
    return &first_list;
}

size_t os_page_bytes(void) {
    return getauxval(AT_PAGESZ);
}

void *os_map_inherited(size_t bytes) {
    void *memory = memory_map_unlocked(bytes, -1);
    if (memory)
        memory_list(memory, bytes);
    return memory;
}

void *os_map_private(size_t bytes) {
    void *memory = os_map_inherited(bytes);
    if (!memory)
        return NULL;
    syscall(SYS_madvise, memory, bytes, MADV_WIPEONFORK);
    syscall(SYS_madvise, memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

void os_unmap(void *memory, size_t bytes) {
    move_end(end_of(memory, bytes), (uintptr_t)memory);
    syscall(SYS_munmap, memory, bytes);
}

uint64_t os_address_space_limit(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    return limit.rlim_cur;
}

bool os_move_over(void *memory, size_t bytes, void *place) {
    return syscall(SYS_mremap, memory, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place) != -1;
}

// Only whole pages can be freed.
void os_discard(void *memory, size_t bytes) {
    size_t page = os_page_bytes(), head = -(uintptr_t)memory % page;
    head = head < bytes ? head : bytes;
    size_t middle = (bytes - head) / page * page;
    memset(memory, 0, head);
    syscall(SYS_madvise, (char *)memory + head, middle, MADV_REMOVE);
    memset((char *)memory + head + middle, 0, bytes - head - middle);
}
