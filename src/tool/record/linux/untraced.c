#include "record/tasks/untraced.h"

#include "base/memory.h"
#include "symbols/elf/elf_file.h"
#include "wire/words.h"

#include <string.h>
#include <sys/stat.h>

static struct elf_file *open_program(const char *program) {
    char *path = elf_file_search_path(program);
    struct elf_file *file = elf_file_open(path ? path : program);
    free(path);
    return file;
}

static bool has_soname(const struct elf_file *file) {
    bool is_found = false;
    ARRAY_EACH (segment, &file->segments) {
        Elf64_Dyn *entries = segment->p_type == PT_DYNAMIC
                                 ? elf_file_read(file, segment->p_offset, segment->p_filesz)
                                 : NULL;
        for (size_t i = 0; entries && i < segment->p_filesz / sizeof *entries; i++)
            is_found |= entries[i].d_tag == DT_SONAME;
        free(entries);
    }
    return is_found;
}

static const char *reason_in_file(const struct elf_file *file) {
    if (file->header.e_ident[EI_CLASS] == ELFCLASS32)
        return "it is a 32-bit program";
    struct stat status;
    if (fstat(file->fd, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID))
        return "it is setuid or setgid, so the loader ignores LD_PRELOAD";
    ARRAY_EACH (segment, &file->segments)
        if (segment->p_type == PT_INTERP)
            return NULL;
    // The loader itself, which is given the program as an argument.
    if (has_soname(file))
        return NULL;
    return "it is statically linked, so nothing can be preloaded";
}

const char *untraced_reason_in_file(const char *program) {
    struct elf_file *file = open_program(program);
    const char *reason = file ? reason_in_file(file) : NULL;
    elf_file_close(file);
    return reason;
}

const char *untraced_reason(const char *program, uint32_t flags) {
    if (flags & WIRE_LAUNCH_NO_INVITATION)
        return "it was started with a scrubbed environment";
    if (flags & WIRE_LAUNCH_OTHER_ROOT)
        return "weft's libraries are out of its reach, as after a chroot";
    const char *reason = untraced_reason_in_file(program);
    if (reason)
        return reason;
    return flags & WIRE_LAUNCH_NO_PRELOAD ? "it was started without weft's LD_PRELOAD"
                                          : untraced_in_silence(false);
}

const char *untraced_in_silence(bool is_attached) {
    return is_attached ? "it was started by a process that weft had only attached to"
                       : "it did not join: it may be static or setuid, be short of address space, "
                         "or have died early";
}
