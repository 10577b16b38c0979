#include "record/linux/scan/layout.h"

#include "base/numbers.h"
#include "os/host.h"
#include "record/linux/procfs.h"
#include "record/linux/scan/remote_memory.h"

#include <elf.h>

enum { MOST_SEGMENTS = 64 };

struct module {
    uint64_t header;
    bool is_own, is_libc;
};

// Only its headers tell where a module's zeroed variables end: the kernel joins them with a
// neighbouring mapping.
static void add_module(struct layout *layout, uint32_t tid, struct module module,
                       uint64_t allocator) {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!remote_read(tid, module.header, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MOST_SEGMENTS ||
        !remote_read(tid, module.header + header.e_phoff, segments,
                     header.e_phnum * sizeof *segments))
        return;
    const Elf64_Phdr *end = segments + header.e_phnum;
    uint64_t lowest = UINT64_MAX, highest = 0, page = host_page_bytes();
    for (const Elf64_Phdr *segment = segments; segment < end; segment++) {
        if (segment->p_type == PT_LOAD) {
            lowest = min_u64(lowest, segment->p_vaddr & -page);
            highest = max_u64(highest, segment->p_vaddr + segment->p_memsz);
        } else if (segment->p_type == PT_TLS) {
            layout->tls_bytes += (uint32_t)(segment->p_memsz + segment->p_align);
            layout->tls_modules++;
        }
    }
    bool is_allocator = allocator - module.header < highest - lowest;
    layout->allocator_is_libc |= is_allocator && module.is_libc;
    struct spans *data = module.is_own  ? &layout->own_data
                         : is_allocator ? &layout->allocator_data
                                        : &layout->data;
    for (const Elf64_Phdr *segment = segments; segment < end; segment++) {
        uint64_t start = module.header - lowest + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            spans_add(data, start & -page, (start + segment->p_memsz + page - 1) & -page);
    }
}

static enum region_kind kind_of(const char *path) {
    if (!*path || strncmp(path, "[anon:", strlen("[anon:")) == 0)
        return REGION_ANONYMOUS;
    if (strcmp(path, "[heap]") == 0)
        return REGION_BREAK;
    return *path != '/' || strcmp(path, "/memfd:weft (deleted)") == 0 ? REGION_FOREIGN
                                                                      : REGION_FILE;
}

static bool name_starts_with(const char *path, const char *start) {
    return strncmp(strrchr(path, '/') + 1, start, strlen(start)) == 0;
}

struct layout layout_read(uint32_t tid, uint64_t allocator) {
    struct layout layout = {0};
    struct module module = {0};
    uint64_t inode = 0;
    struct procfs_maps maps = procfs_maps_open(tid);
    while (procfs_maps_next(&maps)) {
        const struct code_mapping *mapping = &maps.mapping;
        struct region region = {mapping->start, mapping->end, kind_of(mapping->path),
                                maps.permissions[0] == 'r', maps.permissions[1] == 'w'};
        ARRAY_PUSH(&layout.regions, region);
        if (region.kind != REGION_FILE)
            continue;
        if (!mapping->file_offset && !(module.header && mapping->inode == inode)) {
            inode = mapping->inode;
            module = (struct module){mapping->start, name_starts_with(mapping->path, "libweft-"),
                                     name_starts_with(mapping->path, "libc.so") ||
                                         name_starts_with(mapping->path, "libc-2.")};
        }
        // A file without code is no module, and reading it might have to wait for a device.
        if (module.header && mapping->inode == inode && maps.permissions[2] == 'x') {
            add_module(&layout, tid, module, allocator);
            module.header = 0;
        }
    }
    procfs_maps_close(&maps);
    return layout;
}

const struct region *layout_find(const struct layout *layout, uint64_t address) {
    const struct region *regions = layout->regions.items;
    size_t at = PARTITION_POINT(i, 0, layout->regions.count, regions[i].end <= address);
    return at < layout->regions.count && regions[at].start <= address ? &regions[at] : NULL;
}

void layout_free(struct layout *layout) {
    ARRAY_FREE(&layout->regions);
    ARRAY_FREE(&layout->data);
    ARRAY_FREE(&layout->allocator_data);
    ARRAY_FREE(&layout->own_data);
}
