#include "record/linux/stacks/mapped_files.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/patching/attach_library.h"
#include "record/linux/procfs.h"
#include "symbols/elf/debug_file.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

// A library in a memfd has no other name.
static struct elf_file *open_by_descriptor(const struct code_mapping *mapping) {
    char *folder = string_format("/proc/%u/fd", mapping->pid),
         *path = code_mapping_module_path(mapping);
    DIR *descriptors = opendir(folder);
    struct elf_file *file = NULL;
    for (const struct dirent *entry; !file && descriptors && (entry = readdir(descriptors));) {
        char target[PATH_MAX] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) > 0 &&
            strncmp(target, path, strlen(path)) == 0)
            file = open_if_mapped(mapping, string_format("%s/%s", folder, entry->d_name));
    }
    if (descriptors)
        closedir(descriptors);
    free(folder);
    free(path);
    return file;
}

static void hold_debug_file(struct elf_file *file, const struct code_mapping *mapping) {
    char *root = string_format("/proc/%u/root", mapping->pid),
         *path = code_mapping_module_path(mapping);
    struct stat own, other;
    if (stat("/", &own) == 0 && stat(root, &other) == 0 &&
        (own.st_dev != other.st_dev || own.st_ino != other.st_ino ||
         !procfs_shares_mounts(mapping->pid)))
        debug_file_hold(file, root, path);
    free(root);
    free(path);
}

struct elf_file *code_mapping_open(const struct code_mapping *mapping) {
    if (code_mapping_is_vdso(mapping))
        return open_vdso(mapping);
    if (attach_library_is_ours(mapping->path))
        return attach_library_open();
    uint32_t pid = mapping->pid;
    struct elf_file *file = open_if_mapped(mapping, code_mapping_module_path(mapping));
    if (!file) // in a chroot or a container
        file = open_if_mapped(mapping, string_format("/proc/%u/root%s", pid, mapping->path));
    if (!file) // deleted
        file = open_if_mapped(mapping, string_format("/proc/%u/exe", pid));
    if (!file) // a deleted library; this takes privileges
        file = open_by_addresses(*mapping);
    if (!file)
        file = open_by_descriptor(mapping);
    if (file)
        hold_debug_file(file, mapping);
    return file;
}

static bool is_anonymous(const struct code_mapping *mapping) {
    return !code_mapping_has_file(mapping) || strstr(mapping->path, "libhugetlbfs");
}

// `first` is the mapping of a file's start, from which its other segments have fixed distances.
static bool report_original(struct code_mapping first, const struct code_mapping *copy,
                            void (*found)(void *context, const struct code_mapping *),
                            void *context) {
    struct elf_file *file = code_mapping_open(&first);
    if (!file)
        return false;
    uint64_t bias = first.start - elf_file_address_of(file, 0);
    bool is_found = false;
    ARRAY_EACH (segment, &file->segments) {
        struct code_mapping original = first;
        original.start = max_u64(copy->start, bias + segment->p_vaddr);
        original.end = min_u64(copy->end, bias + segment->p_vaddr + segment->p_filesz);
        original.file_offset = segment->p_offset + (original.start - bias - segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            original.start < original.end) {
            found(context, &original);
            is_found = true;
        }
    }
    elf_file_close(file);
    return is_found;
}

// Keeps a mapping of a file's start, with a path of its own.
static void keep_if_first(struct code_mapping *first, const struct code_mapping *mapping) {
    if (mapping->file_offset || is_anonymous(mapping))
        return;
    free((char *)first->path);
    *first = *mapping;
    first->path = string_copy(mapping->path);
}

bool code_mapping_find_original(const struct code_mapping *copy,
                                void (*found)(void *context, const struct code_mapping *),
                                void *context) {
    if (!is_anonymous(copy))
        return false;
    struct code_mapping first = {0};
    struct procfs_maps maps = procfs_maps_open(copy->pid);
    while (procfs_maps_next(&maps) && maps.mapping.start < copy->start)
        keep_if_first(&first, &maps.mapping);
    procfs_maps_close(&maps);
    bool is_found = first.path && report_original(first, copy, found, context);
    free((char *)first.path);
    return is_found;
}

void code_mappings_list(uint32_t pid, void (*found)(void *context, const struct code_mapping *),
                        void *context) {
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    struct code_mapping first = {0};
    uint64_t file_end = 0;
    struct procfs_maps maps = procfs_maps_open(pid);
    while (procfs_maps_next(&maps)) {
        const struct code_mapping *mapping = &maps.mapping;
        bool may_be_copy =
            first.path && is_anonymous(mapping) && mapping->start - file_end < HUGE_PAGE_BYTES;
        // Every process has the kernel's page of old system calls, which is no generated code.
        if (strchr(maps.permissions, 'x') && strcmp(mapping->path, "[vsyscall]") != 0 &&
            !(may_be_copy && report_original(first, mapping, found, context)))
            found(context, mapping);
        keep_if_first(&first, mapping);
        file_end = is_anonymous(mapping) ? file_end : mapping->end;
    }
    procfs_maps_close(&maps);
    free((char *)first.path);
}
