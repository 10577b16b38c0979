// The segments of a loaded module, and how to change a word in its tables.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct segments {
    const ElfW(Phdr) * first, *end;
    uint64_t bias;
};

static inline bool is_preloaded_library(const struct link_map *module) {
    const char *name = strstr(module->l_name, "/libweft-");
    return name && !strchr(name + 1, '/');
}

// Of one of weft's libraries, which are linked to start at 0 and with their headers.
static inline struct segments segments_of_own(uint64_t bias) {
    const ElfW(Ehdr) *header = (const void *)bias;
    const ElfW(Phdr) *first = (const void *)(bias + header->e_phoff);
    return (struct segments){first, first + header->e_phnum, bias};
}

static inline int protection_at(struct segments segments, uint64_t address, uint64_t page_mask) {
    int protection = PROT_NONE;
    for (const ElfW(Phdr) *segment = segments.first; segment < segments.end; segment++) {
        uint64_t start = segments.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= (start & page_mask) &&
            address < (end & page_mask))
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

// Whatever the protection of its page. False if that is refused.
static inline bool module_write(struct segments segments, const void *place, uint64_t value) {
    uint64_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)place & -page_bytes;
    int protection = protection_at(segments, (uintptr_t)place, -page_bytes);
    bool is_writable = protection & PROT_WRITE;
    if (!is_writable && syscall(SYS_mprotect, page, page_bytes, protection | PROT_WRITE) != 0)
        return false;
    // Other threads may call through it: they get the old target, or the new one fully set up.
    __atomic_store_n((uint64_t *)place, value, __ATOMIC_RELEASE);
    if (!is_writable)
        syscall(SYS_mprotect, page, page_bytes, protection);
    return true;
}
