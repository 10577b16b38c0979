// All is read from the process's memory: its files may have been replaced, or be out of reach.
#include "record/runtimes.h"

#include "os/linux/elf_note.h"
#include "record/linux/attach/target.h"
#include "record/linux/procfs.h"

#include <unistd.h>

enum { MOST_SEGMENTS = 64, MOST_NOTE_BYTES = 4096 };

static uint64_t marked_in_segment(intptr_t memory, const ElfW(Phdr) * segment, uint64_t bias) {
    _Alignas(8) char notes[MOST_NOTE_BYTES];
    uint64_t address = bias + segment->p_vaddr;
    if (segment->p_type != PT_NOTE || segment->p_memsz > sizeof notes ||
        !tracee_memory_read(memory, address, notes, segment->p_memsz))
        return 0;
    int32_t distance;
    size_t bytes;
    const char *content = elf_note_in(segment, notes, "weft", ELF_NOTE_OF_ATTACHMENT, &bytes);
    if (!content || bytes != sizeof distance)
        return 0;
    memcpy(&distance, content, sizeof distance);
    return address + (uint64_t)(content - notes + distance);
}

// What the module that starts there marks as its attachment, or 0.
static uint64_t marked_in_module(intptr_t memory, uint64_t start) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    if (!tracee_memory_read(memory, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof *segments ||
        header.e_phnum > MOST_SEGMENTS ||
        !tracee_memory_read(memory, start + header.e_phoff, segments,
                            header.e_phnum * sizeof *segments))
        return 0;
    uint64_t bias = start, address = 0;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && !segments[i].p_offset)
            bias = start - segments[i].p_vaddr;
    for (size_t i = 0; i < header.e_phnum && !address; i++)
        address = marked_in_segment(memory, &segments[i], bias);
    return address;
}

// A shared one may be a device's.
static void look_at_mapping(struct runtimes *runtimes, intptr_t memory,
                            const struct procfs_maps *maps) {
    uint64_t start = maps->mapping.start, inode = maps->mapping.inode;
    runtimes->code_sum += inode && maps->permissions[2] == 'x' ? (start ^ inode) * (inode | 1) : 0;
    if (maps->mapping.file_offset || !inode || maps->permissions[0] != 'r' ||
        maps->permissions[3] != 'p' || map_get(&runtimes->foreign, start) == inode)
        return;
    uint64_t address = marked_in_module(memory, start);
    if (address)
        runtimes_add(runtimes, memory, address);
    else
        map_put(&runtimes->foreign, start, inode);
}

void runtimes_scan(struct runtimes *runtimes, intptr_t memory) {
    struct procfs_maps maps = procfs_maps_open(runtimes->pid);
    while (procfs_maps_next(&maps))
        look_at_mapping(runtimes, memory, &maps);
    procfs_maps_close(&maps);
}

intptr_t tracee_memory_open(uint32_t pid) {
    return target_open_memory(pid);
}

void tracee_memory_close(intptr_t memory) {
    close((int)memory);
}

bool tracee_memory_read(intptr_t memory, uint64_t address, void *bytes, size_t size) {
    return pread((int)memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool tracee_memory_write(intptr_t memory, uint64_t address, const void *bytes, size_t size) {
    return pwrite((int)memory, bytes, size, (off_t)address) == (ssize_t)size;
}
