#include "symbols/elf/wrapping.h"

static void add_section(struct elf_wrapper *wrapper, Elf64_Shdr header, const void *bytes) {
    struct bytes *file = &wrapper->file;
    header.sh_offset = file->count;
    ARRAY_PUSH(&wrapper->sections, header);
    bytes_put(file, bytes, header.sh_size);
    size_t aligned = (file->count + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
    ARRAY_EXTEND(file, aligned);
}

static void start(struct elf_wrapper *wrapper) {
    ARRAY_EXTEND(&wrapper->file, sizeof(Elf64_Ehdr));
    ARRAY_EXTEND(&wrapper->sections, 1);
    ARRAY_EXTEND(&wrapper->names, 1);
}

void elf_wrapper_add(struct elf_wrapper *wrapper, const char *name, const void *bytes,
                     size_t size) {
    start(wrapper);
    Elf64_Shdr header = {.sh_name = wrapper->names.count, .sh_type = SHT_PROGBITS, .sh_size = size};
    add_section(wrapper, header, bytes);
    bytes_put_string(&wrapper->names, name);
}

struct bytes elf_wrapper_finish(struct elf_wrapper *wrapper, uint16_t machine) {
    start(wrapper);
    add_section(wrapper, (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_size = wrapper->names.count},
                wrapper->names.items);
    struct bytes *file = &wrapper->file;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_shoff = file->count,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = wrapper->sections.count,
        .e_shstrndx = wrapper->sections.count - 1};
    memcpy(file->items, &header, sizeof header);
    bytes_put(file, wrapper->sections.items, wrapper->sections.count * sizeof(Elf64_Shdr));
    ARRAY_FREE(&wrapper->names);
    ARRAY_FREE(&wrapper->sections);
    return *file;
}
