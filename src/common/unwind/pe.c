#include "unwind/pe.h"

#include "search/partition_point.h"

// Sizes and offsets of fields, from Microsoft's "PE Format".
enum { DOS_MAGIC = 0x5a4d, DOS_NEW_HEADER = 0x3c, DOS_BYTES = 0x40 };
enum {
    FILE_MAGIC = 0x4550,
    FILE_MACHINE = 4,
    FILE_SECTION_COUNT = 6,
    FILE_TIME_STAMP = 8,
    FILE_SYMBOLS = 12,
    FILE_SYMBOL_COUNT = 16,
    FILE_OPTIONAL_BYTES = 20,
    FILE_BYTES = 24,
};
enum {
    OPTIONAL_MAGIC = 0x20b,
    OPTIONAL_ENTRY_POINT = 16,
    OPTIONAL_BASE = 24,
    OPTIONAL_IMAGE_SIZE = 56,
    OPTIONAL_HEADERS_SIZE = 60,
    OPTIONAL_CHECKSUM = 64,
    OPTIONAL_DIRECTORY_COUNT = 108,
    OPTIONAL_DIRECTORIES = 112,
    DIRECTORY_BYTES = 8,
};
enum {
    SECTION_SIZE = 8,
    SECTION_RVA = 12,
    SECTION_FILE_SIZE = 16,
    SECTION_FILE_OFFSET = 20,
    SECTION_FLAGS = 36,
    SECTION_BYTES = 40,
};
enum {
    DEBUG_TYPE = 12,
    DEBUG_SIZE = 16,
    DEBUG_RVA = 20,
    DEBUG_BYTES = 28,
    MOST_DEBUG_ENTRIES = 32
};
enum {
    CODEVIEW_TYPE = 2,
    CODEVIEW_MAGIC = 0x53445352, // "RSDS"
    CODEVIEW_GUID = 4,
    CODEVIEW_AGE = 20,
    CODEVIEW_BYTES = 24,
};

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static bool holds(const struct pe_image *image, uint64_t offset, uint64_t size) {
    return offset <= image->size && size <= image->size - offset;
}

bool pe_read_headers(struct pe_image *image, const void *bytes, size_t size,
                     enum pe_layout layout) {
    *image = (struct pe_image){.bytes = bytes, .size = size, .layout = layout};
    if (size < DOS_BYTES || pe_u16(bytes) != DOS_MAGIC)
        return false;
    uint64_t start = pe_u32(image->bytes + DOS_NEW_HEADER);
    if (!holds(image, start, FILE_BYTES + OPTIONAL_DIRECTORIES))
        return false;
    const uint8_t *file = image->bytes + start, *optional = file + FILE_BYTES;
    uint32_t optional_bytes = pe_u16(file + FILE_OPTIONAL_BYTES);
    uint32_t section_count = pe_u16(file + FILE_SECTION_COUNT);
    if (pe_u32(file) != FILE_MAGIC || pe_u16(optional) != OPTIONAL_MAGIC ||
        optional_bytes < OPTIONAL_DIRECTORIES ||
        !holds(image, start, FILE_BYTES + optional_bytes + section_count * SECTION_BYTES))
        return false;
    image->machine = pe_u16(file + FILE_MACHINE);
    image->time_stamp = pe_u32(file + FILE_TIME_STAMP);
    image->symbols_offset = pe_u32(file + FILE_SYMBOLS);
    image->symbol_count = pe_u32(file + FILE_SYMBOL_COUNT);
    image->entry_point = pe_u32(optional + OPTIONAL_ENTRY_POINT);
    image->base = pe_u64(optional + OPTIONAL_BASE);
    image->image_size = pe_u32(optional + OPTIONAL_IMAGE_SIZE);
    image->headers_size = pe_u32(optional + OPTIONAL_HEADERS_SIZE);
    image->checksum = pe_u32(optional + OPTIONAL_CHECKSUM);
    image->directories = optional + OPTIONAL_DIRECTORIES;
    image->directory_count = smaller(pe_u32(optional + OPTIONAL_DIRECTORY_COUNT),
                                     (optional_bytes - OPTIONAL_DIRECTORIES) / DIRECTORY_BYTES);
    image->sections = optional + optional_bytes;
    image->section_count = section_count;
    return true;
}

struct pe_range pe_directory(const struct pe_image *image, enum pe_directory which) {
    if ((uint32_t)which >= image->directory_count)
        return (struct pe_range){0};
    const uint8_t *entry = image->directories + (size_t)which * DIRECTORY_BYTES;
    uint32_t rva = pe_u32(entry);
    return (struct pe_range){rva, rva ? pe_u32(entry + sizeof rva) : 0};
}

struct pe_section pe_section(const struct pe_image *image, uint32_t index) {
    const uint8_t *header = image->sections + (size_t)index * SECTION_BYTES;
    uint32_t size = pe_u32(header + SECTION_SIZE), padded = pe_u32(header + SECTION_FILE_SIZE);
    struct pe_section section = {.rva = pe_u32(header + SECTION_RVA),
                                 .file_offset = pe_u32(header + SECTION_FILE_OFFSET),
                                 .flags = pe_u32(header + SECTION_FLAGS)};
    section.size = smaller(size ? size : padded, UINT32_MAX - section.rva);
    section.file_size = section.file_offset ? smaller(padded, section.size) : 0;
    __builtin_memcpy(section.name, header, PE_SECTION_NAME_BYTES);
    return section;
}

// The loader takes sections only in the order of their addresses.
bool pe_section_at(const struct pe_image *image, uint32_t rva, struct pe_section *section) {
    size_t after =
        PARTITION_POINT(i, 0, image->section_count, pe_section(image, (uint32_t)i).rva <= rva);
    if (!after)
        return false;
    *section = pe_section(image, (uint32_t)after - 1);
    return rva - section->rva < section->size;
}

uint32_t pe_locate(const struct pe_image *image, uint32_t rva, uint64_t *offset) {
    struct pe_section section;
    *offset = rva;
    if (!pe_section_at(image, rva, &section))
        return rva < image->headers_size ? image->headers_size - rva : 0;
    uint32_t inside = rva - section.rva;
    if (image->layout == PE_AS_LOADED)
        return section.size - inside;
    *offset = (uint64_t)section.file_offset + inside;
    return inside < section.file_size ? section.file_size - inside : 0;
}

const void *pe_bytes_at(const struct pe_image *image, uint32_t rva, uint64_t size) {
    uint64_t offset;
    uint32_t available = pe_locate(image, rva, &offset);
    return available && size <= available && holds(image, offset, size) ? image->bytes + offset
                                                                        : NULL;
}

const char *pe_string_at(const struct pe_image *image, uint32_t rva) {
    uint64_t offset;
    uint32_t available = pe_locate(image, rva, &offset);
    for (uint64_t at = offset; at - offset < available && at < image->size; at++)
        if (!image->bytes[at])
            return (const char *)image->bytes + offset;
    return NULL;
}

static char *put_hexadecimal(char *text, uint64_t number, int digits) {
    while (digits-- > 0)
        *text++ = "0123456789abcdef"[number >> 4 * digits & 15];
    *text = '\0';
    return text;
}

// The GUID is spelled as Microsoft's tools and objdump spell it.
static void spell_codeview(const uint8_t *record, char *text) {
    const uint8_t *guid = record + CODEVIEW_GUID;
    text = put_hexadecimal(text, pe_u32(guid), 8);
    text = put_hexadecimal(text, pe_u16(guid + 4), 4);
    text = put_hexadecimal(text, pe_u16(guid + 6), 4);
    text = put_hexadecimal(text, __builtin_bswap64(pe_u64(guid + 8)), 16);
    put_hexadecimal(text, pe_u32(record + CODEVIEW_AGE), 8);
}

// With ld's --no-insert-timestamp only the checksum tells two builds of one size apart.
static void spell_headers(const struct pe_image *image, char *text) {
    text = put_hexadecimal(text, image->time_stamp, 8);
    text = put_hexadecimal(text, image->image_size, 8);
    put_hexadecimal(text, image->checksum, 8);
}

struct codeview {
    uint32_t rva; // or 0 if there is none
    uint8_t record[CODEVIEW_BYTES];
};

// False if a read failed.
static bool find_codeview(const struct pe_image *image, pe_reader *read, void *context,
                          struct codeview *found) {
    found->rva = 0;
    const uint8_t *guid = found->record + CODEVIEW_GUID;
    struct pe_range directory = pe_directory(image, PE_DEBUG);
    uint64_t entries, at;
    uint32_t size = smaller(directory.size, pe_locate(image, directory.rva, &entries));
    for (uint64_t i = 0; i < smaller(size / DEBUG_BYTES, MOST_DEBUG_ENTRIES); i++) {
        uint8_t entry[DEBUG_BYTES];
        if (!read(context, entries + i * DEBUG_BYTES, entry, sizeof entry))
            return false;
        // A record that only the file holds has no RVA, and a loaded image could not tell it.
        uint32_t rva = pe_u32(entry + DEBUG_RVA);
        if (pe_u32(entry + DEBUG_TYPE) != CODEVIEW_TYPE || !rva ||
            smaller(pe_u32(entry + DEBUG_SIZE), pe_locate(image, rva, &at)) < CODEVIEW_BYTES)
            continue;
        if (!read(context, at, found->record, CODEVIEW_BYTES))
            return false;
        if (pe_u32(found->record) == CODEVIEW_MAGIC && (pe_u64(guid) || pe_u64(guid + 8))) {
            found->rva = rva;
            break;
        }
    }
    return true;
}

bool pe_build_id_through(const struct pe_image *image, pe_reader *read, void *context,
                         char text[PE_BUILD_ID_BYTES]) {
    struct codeview codeview;
    bool is_read = find_codeview(image, read, context, &codeview);
    if (codeview.rva)
        spell_codeview(codeview.record, text);
    else
        spell_headers(image, text);
    return is_read;
}

static bool read_given_bytes(void *context, uint64_t offset, void *bytes, size_t size) {
    const struct pe_image *image = context;
    if (!holds(image, offset, size))
        return false;
    __builtin_memcpy(bytes, image->bytes + offset, size);
    return true;
}

void pe_build_id(const struct pe_image *image, char text[PE_BUILD_ID_BYTES]) {
    pe_build_id_through(image, read_given_bytes, (void *)image, text);
}

const char *pe_pdb_path(const struct pe_image *image) {
    struct codeview codeview;
    find_codeview(image, read_given_bytes, (void *)image, &codeview);
    const char *path = codeview.rva ? pe_string_at(image, codeview.rva + CODEVIEW_BYTES) : NULL;
    return path && *path ? path : NULL;
}
