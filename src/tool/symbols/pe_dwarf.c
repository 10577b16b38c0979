// libdw takes only ELF, so the debug sections are copied into an ELF file in memory.
#include "symbols/pe_dwarf.h"

#include "base/memory.h"
#include "symbols/elf/debug_info.h"

enum { LONGEST_SECTION_NAME = 32 };

struct pe_reader {
    struct bytes wrapped;
    Elf *elf;
    struct debug_info *info;
    uint64_t base; // DWARF has the addresses that the linker chose
};

struct wrapper {
    struct bytes *file;
    struct bytes names;
    ARRAY(Elf64_Shdr) sections;
};

static void align(struct bytes *file) {
    size_t size = (file->count + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    ARRAY_EXTEND(file, size);
}

static void add_section(struct wrapper *wrapper, Elf64_Shdr header, const void *bytes) {
    header.sh_offset = wrapper->file->count;
    ARRAY_PUSH(&wrapper->sections, header);
    bytes_put(wrapper->file, bytes, header.sh_size);
    align(wrapper->file);
}

static void add_debug_sections(struct wrapper *wrapper, const struct pe_file *file) {
    for (uint32_t i = 0; i < file->image.section_count; i++) {
        struct pe_section section = pe_section(&file->image, i);
        const char *name = pe_file_section_name(file, &section);
        const void *bytes = pe_bytes_at(&file->image, section.rva, section.file_size);
        if (!bytes || strnlen(name, LONGEST_SECTION_NAME) == LONGEST_SECTION_NAME ||
            !(strstr(name, ".debug_") == name || strstr(name, ".zdebug_") == name))
            continue;
        Elf64_Shdr header = {
            .sh_name = wrapper->names.count, .sh_type = SHT_PROGBITS, .sh_size = section.file_size};
        add_section(wrapper, header, bytes);
        bytes_put_string(&wrapper->names, name);
    }
}

static void wrap_as_elf(const struct pe_file *file, struct bytes *out) {
    struct wrapper wrapper = {.file = out};
    ARRAY_EXTEND(out, sizeof(Elf64_Ehdr));
    ARRAY_EXTEND(&wrapper.sections, 1);
    bytes_put_string(&wrapper.names, "");
    add_debug_sections(&wrapper, file);
    add_section(&wrapper, (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_size = wrapper.names.count},
                wrapper.names.items);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = out->count,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = wrapper.sections.count,
        .e_shstrndx = wrapper.sections.count - 1};
    memcpy(out->items, &header, sizeof header);
    bytes_put(out, wrapper.sections.items, wrapper.sections.count * sizeof(Elf64_Shdr));
    ARRAY_FREE(&wrapper.names);
    ARRAY_FREE(&wrapper.sections);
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
    wrap_as_elf(file, &reader->wrapped);
    reader->elf = elf_memory((char *)reader->wrapped.items, reader->wrapped.count);
    if (reader->elf)
        reader->info = debug_info_open(reader->elf, "", reader->base + file->image.headers_size);
    return (struct debug_source){.find = find_frames, .close = close_reader, .reader = reader};
}
