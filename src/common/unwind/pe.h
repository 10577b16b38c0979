// Reads the headers of a 64-bit Windows executable or library (PE32+), on any system.
//
// It allocates nothing and reads only the bytes that it is given, whatever they hold. An offset in
// such a module is always an RVA: the distance from the start of the loaded image.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PE_BUILD_ID_BYTES = 41, // with its NUL
    PE_SECTION_NAME_BYTES = 8,
    PE_MACHINE_X86_64 = 0x8664,
    PE_SECTION_EXECUTABLE = 0x20000000,
    PE_SECTION_DISCARDABLE = 0x02000000,
};

#define PE_SECTION_WRITABLE 0x80000000U

enum pe_layout { PE_AS_FILE, PE_AS_LOADED };

enum pe_directory {
    PE_EXPORTS = 0,
    PE_IMPORTS = 1,
    PE_EXCEPTIONS = 3, // .pdata
    PE_DEBUG = 6,
    PE_DELAYED_IMPORTS = 13,
};

struct pe_range {
    uint32_t rva, size;
};

struct pe_section {
    char name[PE_SECTION_NAME_BYTES + 1]; // a longer one is "/" and its offset among COFF's strings
    uint32_t rva, size;
    uint32_t file_offset, file_size; // of the part that the file holds; the rest is zero
    uint32_t flags;
};

// Borrows the bytes.
struct pe_image {
    const uint8_t *bytes;
    size_t size;
    enum pe_layout layout;

    uint16_t machine;
    uint64_t base; // the preferred one in a file; the loader may have changed it
    uint32_t image_size, headers_size;
    uint32_t entry_point; // or 0
    uint32_t time_stamp, checksum;
    uint32_t symbols_offset, symbol_count; // COFF's table, in the file only
    uint32_t section_count, directory_count;
    const uint8_t *sections, *directories;
};

// False unless the bytes start with whole PE32+ headers. They need hold no more than those.
bool pe_read_headers(struct pe_image *image, const void *bytes, size_t size, enum pe_layout layout);

// Empty if there is none.
struct pe_range pe_directory(const struct pe_image *image, enum pe_directory which);
// `index` is below `section_count`.
struct pe_section pe_section(const struct pe_image *image, uint32_t index);
// False if no section holds that RVA.
bool pe_section_at(const struct pe_image *image, uint32_t rva, struct pe_section *section);

// Where the bytes of that RVA lie, counted from the headers, and how many of the same section
// follow there. 0 if none do. They may lie beyond the bytes that were given.
uint32_t pe_locate(const struct pe_image *image, uint32_t rva, uint64_t *offset);
// NULL unless all of them lie in one section, and in the bytes that were given. Not aligned.
const void *pe_bytes_at(const struct pe_image *image, uint32_t rva, uint64_t size);
// NULL unless it ends there too.
const char *pe_string_at(const struct pe_image *image, uint32_t rva);

// In hexadecimal, and the same for a file and its loaded image. It is the CodeView record's GUID
// and age, which outlast strip. Without that record it is the time stamp, the image's size and
// the checksum, which tell one file: strip changes them.
void pe_build_id(const struct pe_image *image, char text[PE_BUILD_ID_BYTES]);

// The path of its PDB file, as the linker wrote it, or NULL.
const char *pe_pdb_path(const struct pe_image *image);

// Copies `size` bytes that lie `offset` after the start of the headers. False if it cannot.
typedef bool pe_reader(void *context, uint64_t offset, void *bytes, size_t size);
// The same where `image` holds the headers alone, as of another process. False if a read failed.
bool pe_build_id_through(const struct pe_image *image, pe_reader *read, void *context,
                         char text[PE_BUILD_ID_BYTES]);

// The format's numbers are little-endian, and may lie anywhere.
static inline uint16_t pe_u16(const void *at) {
    const uint8_t *bytes = at;
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t pe_u32(const void *at) {
    return pe_u16(at) | (uint32_t)pe_u16((const uint8_t *)at + 2) << 16;
}

static inline uint64_t pe_u64(const void *at) {
    return pe_u32(at) | (uint64_t)pe_u32((const uint8_t *)at + 4) << 32;
}
