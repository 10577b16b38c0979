#include "record/stacks/module_file.h"

#include "base/memory.h"
#include "record/linux/patching/attach_library.h"
#include "record/linux/stacks/elf_code.h"
#include "record/linux/stacks/held_elf.h"
#include "record/linux/stacks/mapped_files.h"
#include "symbols/elf/elf_symbolizer.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    LARGEST_COPY = 16 << 20, // copying holds up the thread that takes the stack
    MOST_COPIED_BYTES = 64 << 20,
};

static _Atomic uint64_t copied_bytes;

bool module_path_is_wefts(const char *path) {
    return fnmatch("libweft*.so*", basename(path), 0) == 0 || attach_library_is_any(path);
}

struct module_file *module_file_open(const struct code_mapping *mapping, const char *path) {
    (void)path; // the mapping knows more ways to the file
    struct elf_file *file = code_mapping_open(mapping);
    if (!file)
        return NULL;
    struct held_elf *held = memory_zeroed(1, sizeof *held);
    *held = (struct held_elf){{.size = file->size, .build_id = file->build_id}, .file = file};
    snprintf(held->common.version, sizeof held->common.version, "%ju:%ju:%jd",
             (uintmax_t)file->inode, (uintmax_t)file->size, (intmax_t)file->modified_ns);
    return &held->common;
}

void module_file_close(struct module_file *file) {
    struct held_elf *held = (struct held_elf *)file;
    if (held->copy)
        copied_bytes -= file->size;
    elf_file_close(held->copy);
    elf_file_close(held->file);
    free(held);
}

uint64_t module_file_address_of(const struct module_file *file, uint64_t offset) {
    return elf_file_address_of(((const struct held_elf *)file)->file, offset);
}

// A copy in memory, which nobody can write over, or NULL.
static struct elf_file *private_copy_of(const struct elf_file *file) {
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

// An open descriptor outlasts a rebuild that makes a new file, but not `cp new old`, and symbols
// are read some time later. Package managers never write in place, so their files need no copy.
static void copy_if_at_risk(struct held_elf *held, const char *path) {
    uint64_t size = held->common.size;
    bool is_packaged = fnmatch("/usr/lib*", path, 0) == 0 || fnmatch("/usr/bin/*", path, 0) == 0 ||
                       fnmatch("/lib*", path, 0) == 0;
    if (is_packaged || path[0] != '/' || size > LARGEST_COPY ||
        copied_bytes + size > MOST_COPIED_BYTES)
        return;
    held->copy = private_copy_of(held->file);
    if (!held->copy)
        return;
    copied_bytes += size;
    held->copy->debug_fd = fcntl(held->file->debug_fd, F_DUPFD_CLOEXEC, 0);
}

void module_file_read_code(struct module_file *file, const char *path, struct module_code *code) {
    struct held_elf *held = (struct held_elf *)file;
    copy_if_at_risk(held, path);
    module_code_read_elf(code, held_elf_safest(held), path);
}

struct symbolizer *module_file_read_symbols(struct module_file *file, const char *path) {
    return symbolizer_open_elf(held_elf_safest((struct held_elf *)file), path);
}

struct fingerprint module_file_fingerprint(const struct module_file *file) {
    return elf_file_fingerprint(held_elf_safest((const struct held_elf *)file));
}
