#include "symbols/pe_file.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <unistd.h>

enum { MOST_HEADER_BYTES = 16 << 10, LARGEST_IMAGE = 0x77000000, LONGEST_READ = 1 << 30 };

struct source {
    int fd;
    uint64_t size;
    struct pe_image headers;
};

static bool holds(const struct source *source, uint64_t offset, uint64_t size) {
    return offset <= source->size && size <= source->size - offset;
}

static bool read_at(void *context, uint64_t offset, void *bytes, size_t size) {
    const struct source *source = context;
    if (!holds(source, offset, size) || lseek64(source->fd, (int64_t)offset, SEEK_SET) < 0)
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t length = read(source->fd, (char *)bytes + done, min_u64(size - done, LONGEST_READ));
        if (length <= 0)
            return false;
        done += (size_t)length;
    }
    return true;
}

static bool is_wanted(const struct pe_section *section, enum pe_parts parts) {
    if (!section->file_size || parts == PE_PARTS_HEADERS || strcmp(section->name, ".rsrc") == 0)
        return false;
    return parts == PE_PARTS_ALL || !(section->flags & PE_SECTION_DISCARDABLE);
}

// Up to the end of the last wanted section. 0 if the loader would refuse the file.
static uint64_t extent_of(const struct source *source, enum pe_parts parts) {
    uint64_t extent = source->headers.size, end = extent;
    for (uint32_t i = 0; i < source->headers.section_count; i++) {
        struct pe_section section = pe_section(&source->headers, i);
        if (section.rva < end || !holds(source, section.file_offset, section.file_size))
            return 0;
        end = (uint64_t)section.rva + section.size;
        if (is_wanted(&section, parts))
            extent = end;
    }
    return extent <= min_u64(source->headers.image_size, LARGEST_IMAGE) ? extent : 0;
}

static bool read_image(struct pe_file *file, struct source *source, enum pe_parts parts) {
    uint64_t extent = extent_of(source, parts);
    uint8_t *bytes = extent ? calloc(extent, 1) : NULL; // a file must not end us with its claims
    if (!bytes)
        return false;
    file->image.bytes = memcpy(bytes, source->headers.bytes, source->headers.size);
    bool is_read = pe_read_headers(&file->image, bytes, extent, PE_AS_LOADED);
    for (uint32_t i = 0; is_read && i < source->headers.section_count; i++) {
        struct pe_section section = pe_section(&source->headers, i);
        if (is_wanted(&section, parts))
            is_read = read_at(source, section.file_offset, bytes + section.rva, section.file_size);
    }
    return is_read;
}

static bool read_table(struct source *source, uint64_t offset, uint64_t size, struct bytes *table) {
    if (!holds(source, offset, size))
        return false;
    ARRAY_RESERVE(table, size + 1);
    table->items[size] = '\0';
    table->count = read_at(source, offset, table->items, size) ? size : 0;
    return table->count == size;
}

// The strings follow the symbols, and start with their own size.
static void read_coff(struct pe_file *file, struct source *source) {
    uint64_t offset = source->headers.symbols_offset;
    uint64_t size = (uint64_t)source->headers.symbol_count * COFF_SYMBOL_BYTES;
    uint8_t strings_size[sizeof(uint32_t)];
    if (offset && read_table(source, offset, size, &file->symbols) &&
        read_at(source, offset + size, strings_size, sizeof strings_size))
        read_table(source, offset + size, pe_u32(strings_size), &file->strings);
}

static bool read_parts(struct pe_file *file, int fd, enum pe_parts parts) {
    int64_t file_size = lseek64(fd, 0, SEEK_END);
    struct source source = {.fd = fd, .size = file_size > 0 ? (uint64_t)file_size : 0};
    uint8_t start[MOST_HEADER_BYTES];
    size_t size = min_u64(source.size, sizeof start);
    struct pe_image *headers = &source.headers;
    if (!read_at(&source, 0, start, size) || !pe_read_headers(headers, start, size, PE_AS_FILE) ||
        !pe_read_headers(headers, start, min_u64(size, headers->headers_size), PE_AS_FILE) ||
        !pe_build_id_through(headers, read_at, &source, file->build_id.text) ||
        !read_image(file, &source, parts))
        return false;
    if (parts != PE_PARTS_HEADERS)
        read_coff(file, &source);
    return true;
}

struct pe_file *pe_file_read(int fd, enum pe_parts parts) {
    if (fd < 0)
        return NULL;
    struct pe_file *file = memory_zeroed(1, sizeof *file);
    bool is_read = read_parts(file, fd, parts);
    close(fd);
    if (is_read)
        return file;
    pe_file_free(file);
    return NULL;
}

void pe_file_free(struct pe_file *file) {
    if (!file)
        return;
    free((void *)file->image.bytes);
    ARRAY_FREE(&file->symbols);
    ARRAY_FREE(&file->strings);
    free(file);
}

bool pe_build_id_is_lasting(const struct build_id *id) {
    return strlen(id->text) == PE_BUILD_ID_BYTES - 1;
}

struct fingerprint pe_file_fingerprint(const struct pe_file *file) {
    struct fingerprint fingerprint = {0};
    if (pe_build_id_is_lasting(&file->build_id))
        return fingerprint;
    for (uint32_t i = 0; i < file->image.section_count; i++) {
        struct pe_section section = pe_section(&file->image, i);
        const void *bytes = pe_bytes_at(&file->image, section.rva, section.file_size);
        if (bytes && is_wanted(&section, PE_PARTS_CODE))
            fingerprint_add(&fingerprint, section.rva, bytes, section.file_size);
    }
    return fingerprint;
}

const char *pe_file_string(const struct pe_file *file, uint64_t offset) {
    return offset < file->strings.count ? (const char *)file->strings.items + offset : "";
}

const char *pe_file_section_name(const struct pe_file *file, const struct pe_section *section) {
    return section->name[0] == '/' ? pe_file_string(file, strtoul(section->name + 1, NULL, 10))
                                   : section->name;
}

bool pe_file_find_section(const struct pe_file *file, const char *name,
                          struct pe_section *section) {
    for (uint32_t i = 0; i < file->image.section_count; i++) {
        *section = pe_section(&file->image, i);
        if (strcmp(pe_file_section_name(file, section), name) == 0)
            return true;
    }
    return false;
}
