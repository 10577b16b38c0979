// Anonymous memory that the program maps for itself. What an allocator maps is in its blocks.
#include "hooks/linux/heap/allocator.h"

#include <stdarg.h>
#include <sys/mman.h>

DECLARE_NEXT(mmap)
DECLARE_NEXT(munmap)
DECLARE_NEXT(mremap)

#define IS_THE_PROGRAMS_CALL() is_the_programs(__builtin_return_address(0))

static bool is_the_programs(const void *caller) {
    return heap_thread.bytes_left < INSIDE && !allocator_holds_code(caller);
}

static void record(enum wire_kind kind, const void *address, size_t size) {
    heap_record(&(struct event){.kind = kind, .values = {(uintptr_t)address, size}});
}

HOOK_OF(void *, mmap, (void *addr, size_t len, int prot, int flags, int fd, off_t offset)) {
    void *memory = next_mmap()(addr, len, prot, flags, fd, offset);
    // A file that is mapped at a fixed address takes the place of what was there.
    if (memory != MAP_FAILED && flags & (MAP_ANONYMOUS | MAP_FIXED) && IS_THE_PROGRAMS_CALL())
        record(flags & MAP_ANONYMOUS ? WIRE_MAP : WIRE_UNMAP, memory, len);
    return memory;
}

#ifndef WEFT_ATTACHED
HOOK __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));
#endif

HOOK_OF(int, munmap, (void *addr, size_t len)) {
    if (IS_THE_PROGRAMS_CALL())
        record(WIRE_UNMAP, addr, len);
    return next_munmap()(addr, len);
}

HOOK_OF(void *, mremap, (void *addr, size_t old_len, size_t new_len, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    void *target = va_arg(rest, void *);
    va_end(rest);
    bool is_recorded = IS_THE_PROGRAMS_CALL();
    if (is_recorded)
        record(WIRE_UNMAP, addr, old_len);
    void *memory = next_mremap()(addr, old_len, new_len, flags, target);
    if (is_recorded)
        record(WIRE_REMAP, memory == MAP_FAILED ? addr : memory,
               memory == MAP_FAILED ? old_len : new_len);
    return memory;
}
