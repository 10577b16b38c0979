#include "symbols/pe_dwarf.h"

#include "base/memory.h"
#include "symbols/elf/debug_info.h"
#include "symbols/elf/wrapping.h"

enum { LONGEST_SECTION_NAME = 32 };

struct pe_reader {
    struct bytes wrapped;
    Elf *elf;
    struct debug_info *info;
    uint64_t base; // DWARF has the addresses that the linker chose
};

static struct bytes wrap_as_elf(const struct pe_file *file) {
    struct elf_wrapper wrapper = {0};
    for (uint32_t i = 0; i < file->image.section_count; i++) {
        struct pe_section section = pe_section(&file->image, i);
        const char *name = pe_file_section_name(file, &section);
        const void *bytes = pe_bytes_at(&file->image, section.rva, section.file_size);
        if (bytes && strnlen(name, LONGEST_SECTION_NAME) < LONGEST_SECTION_NAME &&
            (strstr(name, ".debug_") == name || strstr(name, ".zdebug_") == name))
            elf_wrapper_add(&wrapper, name, bytes, section.file_size);
    }
    return elf_wrapper_finish(&wrapper, EM_X86_64);
}

static void find_frames(void *context, uint64_t rva, struct debug_frames *frames) {
    struct pe_reader *reader = context;
    if (reader->info)
        debug_info_find(reader->info, reader->base + rva, frames);
}

static void close_reader(void *context) {
    struct pe_reader *reader = context;
    debug_info_close(reader->info);
    elf_end(reader->elf);
    ARRAY_FREE(&reader->wrapped);
    free(reader);
}

bool pe_has_dwarf(const struct pe_file *file) {
    struct pe_section section;
    return pe_file_find_section(file, ".debug_info", &section) ||
           pe_file_find_section(file, ".zdebug_info", &section);
}

struct debug_source pe_dwarf_open(const struct pe_file *file) {
    struct pe_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->base = file->image.base;
    reader->wrapped = wrap_as_elf(file);
    reader->elf = elf_memory((char *)reader->wrapped.items, reader->wrapped.count);
    if (reader->elf)
        reader->info = debug_info_open(reader->elf, "", reader->base + file->image.headers_size);
    return (struct debug_source){.find = find_frames, .close = close_reader, .reader = reader};
}
