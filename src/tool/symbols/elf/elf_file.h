// An open ELF file, and which build it is.
//
// It is read and never mapped: a mapped file that someone truncates would end us with SIGBUS.
// Threads may share one if each has its own elf_file_begin().
#pragma once

#include "base/array.h"
#include "symbols/build_id.h"
#include "symbols/fingerprint.h"

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file {
    int fd;
    int debug_fd; // of its debug file, if that was found in a container; or -1
    uint64_t size, inode;
    int64_t modified_ns; // since the epoch
    struct build_id build_id;
    GElf_Ehdr header;
    ARRAY(GElf_Phdr) segments;
};

// A descriptor for reading, or -1 unless that is a regular file.
int regular_file_open(const char *path);
// NULL unless that is a regular file in ELF format.
struct elf_file *elf_file_open(const char *path);
// The same for a descriptor, which it takes over, also on failure.
struct elf_file *elf_file_adopt(int fd);
void elf_file_close(struct elf_file *file); // takes NULL too

// The path of the first such file of that name in PATH, to be freed. NULL if there is none, or the
// name has a slash.
char *elf_file_search_path(const char *name);

// A libelf handle, which reads each part when it is first asked for. Release it with elf_end().
Elf *elf_file_begin(const struct elf_file *file);
// False if another build was written over it. Ask after reading, to know what was read.
bool elf_file_is_intact(const struct elf_file *file);
// Those bytes of the file, to be freed, or NULL.
void *elf_file_read(const struct elf_file *file, uint64_t offset, uint64_t size);

// Empty if it has a build id, or has changed. It reads most of the file.
struct fingerprint elf_file_fingerprint(const struct elf_file *file);

// The address that the file's symbols give to the byte at `offset`; `offset` if it is not loaded.
uint64_t elf_file_address_of(const struct elf_file *file, uint64_t offset);

// What is loaded at that address, up to the end of its segment. To be freed, or NULL.
void *elf_file_read_from(const struct elf_file *file, uint64_t address, uint64_t *size);

// The same for so many bytes.
void *elf_file_read_loaded(const struct elf_file *file, uint64_t address, uint64_t size);
// The section with that name and with contents in the file, or NULL.
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
// The contents of the first one of that type, or NULL.
Elf_Data *elf_section_of_type(Elf *elf, uint32_t type, GElf_Shdr *header);
