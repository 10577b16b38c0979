#include "record/linux/stacks/mapped_files.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/procfs.h"

#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

// All 64-bit processes get the same vdso, so ours will do. Section headers are its last part.
static struct elf_file *open_vdso(const struct code_mapping *mapping) {
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!image || mapping->start <= UINT32_MAX)
        return NULL;
    int fd = memfd_create("weft-vdso", MFD_CLOEXEC);
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    if (fd >= 0 && write(fd, image, size) != (ssize_t)size) {
        close(fd);
        return NULL;
    }
    return elf_file_adopt(fd);
}

static bool is_mapped_build(const struct elf_file *file, const struct code_mapping *mapping) {
    if (mapping->build_id.text[0])
        return strcmp(file->build_id.text, mapping->build_id.text) == 0;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t now_ns = now.tv_sec * NS_PER_S + now.tv_nsec;
    // A time that is still to come was set by hand, or by another machine's clock.
    bool modified_since =
        file->modified_ns > now_ns - mapping->age_ns && file->modified_ns <= now_ns;
    return file->inode == mapping->inode && !modified_since;
}

// Takes over `path`.
static struct elf_file *open_if_mapped(const struct code_mapping *mapping, char *path) {
    struct elf_file *file = elf_file_open(path);
    free(path);
    if (file && is_mapped_build(file, mapping))
        return file;
    elf_file_close(file);
    return NULL;
}

static void take_addresses(void *context, const struct code_mapping *found) {
    struct code_mapping *wanted = context;
    char *path = code_mapping_module_path(found);
    if (strcmp(path, wanted->path) == 0) {
        wanted->start = found->start;
        wanted->end = found->end;
    }
    free(path);
}

// A mapping that the process has described has no addresses, and finding them takes a search.
static struct elf_file *open_by_addresses(struct code_mapping mapping) {
    if (!mapping.end)
        code_mappings_list(mapping.pid, take_addresses, &mapping);
    return open_if_mapped(&mapping, string_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
                                                  mapping.pid, mapping.start, mapping.end));
}

struct elf_file *code_mapping_open(const struct code_mapping *mapping) {
    if (code_mapping_is_vdso(mapping))
        return open_vdso(mapping);
    uint32_t pid = mapping->pid;
    struct elf_file *file = open_if_mapped(mapping, code_mapping_module_path(mapping));
    if (!file) // in a chroot or a container
        file = open_if_mapped(mapping, string_format("/proc/%u/root%s", pid, mapping->path));
    if (!file) // deleted
        file = open_if_mapped(mapping, string_format("/proc/%u/exe", pid));
    if (!file) // a deleted library; this takes privileges
        file = open_by_addresses(*mapping);
    return file;
}

void code_mappings_list(uint32_t pid, void (*found)(void *context, const struct code_mapping *),
                        void *context) {
    struct procfs_maps maps = procfs_maps_open(pid);
    while (procfs_maps_next(&maps))
        if (strchr(maps.permissions, 'x'))
            found(context, &maps.mapping);
    procfs_maps_close(&maps);
}
