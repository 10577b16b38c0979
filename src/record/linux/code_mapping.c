#include "record/linux/mapped_files.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool is_vdso(const struct code_mapping *mapping) {
    return strcmp(mapping->path, "[vdso]") == 0;
}

bool code_mapping_has_file(const struct code_mapping *mapping) {
    const char *path = mapping->path;
    return is_vdso(mapping) ||
           (path[0] == '/' && path[1] != '/' && strcmp(path, "/dev/zero (deleted)") != 0 &&
            strcmp(path, "/anon_hugepage (deleted)") != 0);
}

char *code_mapping_module_path(const struct code_mapping *mapping) {
    static const char suffix[] = " (deleted)";
    size_t length = strlen(mapping->path), suffix_length = strlen(suffix);
    if (length > suffix_length && strcmp(mapping->path + length - suffix_length, suffix) == 0)
        length -= suffix_length;
    return string_copy_bytes(mapping->path, length);
}

const char *code_mapping_known_build(const struct code_mapping *mapping) {
    if (is_vdso(mapping))
        return mapping->start > UINT32_MAX ? "64-bit" : "32-bit";
    return mapping->build_id.text[0] ? mapping->build_id.text : NULL;
}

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

struct elf_file *code_mapping_open(const struct code_mapping *mapping) {
    if (is_vdso(mapping))
        return open_vdso(mapping);
    uint32_t pid = mapping->pid;
    struct elf_file *file = open_if_mapped(mapping, code_mapping_module_path(mapping));
    if (!file) // in a chroot or a container
        file = open_if_mapped(mapping, string_format("/proc/%u/root%s", pid, mapping->path));
    if (!file) // deleted
        file = open_if_mapped(mapping, string_format("/proc/%u/exe", pid));
    if (!file) // a deleted library; this takes privileges
        file = open_if_mapped(mapping, string_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
                                                     mapping->start, mapping->end));
    return file;
}

struct elf_file *private_copy_of(const struct elf_file *file) {
    int fd = memfd_create("weft-module", MFD_CLOEXEC);
    if (fd < 0)
        return NULL;
    off_t done = 0;
    while ((uint64_t)done < file->size && sendfile(fd, file->fd, &done, file->size - done) > 0)
        continue;
    if ((uint64_t)done == file->size && elf_file_is_intact(file))
        return elf_file_adopt(fd);
    close(fd);
    return NULL;
}

// A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH".
static bool parse_executable_mapping(char *line, struct code_mapping *mapping) {
    char permissions[5];
    int path_at = 0;
    line[strcspn(line, "\n")] = '\0';
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
               &mapping->end, permissions, &mapping->file_offset, &mapping->inode, &path_at) != 5)
        return false;
    mapping->path = line + path_at;
    return strchr(permissions, 'x') != NULL;
}

void code_mappings_list(uint32_t pid, void (*found)(void *context, const struct code_mapping *),
                        void *context) {
    char *path = string_format("/proc/%u/maps", pid), *line = NULL;
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        struct code_mapping mapping = {.pid = pid};
        if (parse_executable_mapping(line, &mapping))
            found(context, &mapping);
    }
    free(line);
    fclose(file);
}

// Through its addresses a file can be read that has been deleted since.
static void take_addresses(void *context, const struct code_mapping *found) {
    struct code_mapping *wanted = context;
    char *path = code_mapping_module_path(found);
    if (strcmp(path, wanted->path) == 0) {
        wanted->start = found->start;
        wanted->end = found->end;
    }
    free(path);
}

struct code_mapping code_mapping_described(uint32_t pid, const char *path, const char *build_id,
                                           const char *inode_and_time) {
    char *resolved = realpath(path, NULL);
    struct code_mapping mapping = {
        .pid = pid, .start = UINT64_MAX, .path = resolved ? resolved : string_copy(path)};
    snprintf(mapping.build_id.text, sizeof mapping.build_id.text, "%s", build_id);
    uint64_t modified_ns;
    struct stat status;
    // Without a build id, a file that was written over in place is told by its time.
    if (sscanf(inode_and_time, "%" SCNx64 ":%" SCNx64, &mapping.inode, &modified_ns) == 2 &&
        stat(mapping.path, &status) == 0 &&
        (uint64_t)(status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec) != modified_ns)
        mapping.age_ns = INT64_MAX / 2;
    code_mappings_list(pid, take_addresses, &mapping);
    return mapping;
}
