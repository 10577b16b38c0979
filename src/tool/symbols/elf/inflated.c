#include "symbols/elf/inflated.h"

#include "symbols/elf/wrapping.h"

enum { FEWEST_COMPRESSED_BYTES = 64 << 10 };

bool inflated_is_worth_keeping(const struct elf_file *file, Elf *elf) {
    GElf_Shdr header;
    return file->build_id.text[0] && file->header.e_ident[EI_DATA] == ELFDATA2LSB &&
           elf_section_named(elf, ".debug_info", &header) && header.sh_flags & SHF_COMPRESSED &&
           header.sh_size >= FEWEST_COMPRESSED_BYTES;
}

// The size tells apart the forms of one build, such as before and after dwz.
struct inflated inflated_open(const struct elf_file *file) {
    struct cache_entry entry = cache_open(file->build_id.text, file->size);
    return (struct inflated){entry, entry.bytes ? elf_memory(entry.bytes, entry.size) : NULL};
}

// NULL unless libdw has a use for the section.
static const char *debug_section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0 || !gelf_getshdr(section, header) ||
        header->sh_type == SHT_NOBITS)
        return NULL;
    static const char *const used[] = {".debug_info",        ".debug_abbrev",    ".debug_line",
                                       ".debug_line_str",    ".debug_str",       ".debug_addr",
                                       ".debug_str_offsets", ".debug_ranges",    ".debug_rnglists",
                                       ".debug_types",       ".gnu_debugaltlink"};
    const char *name = elf_strptr(elf, names, header->sh_name);
    for (size_t i = 0; name && i < COUNT_OF(used); i++)
        if (strcmp(name, used[i]) == 0)
            return name;
    return NULL;
}

void inflated_store(const struct elf_file *file, Elf *elf, const struct debug_info *info) {
    GElf_Shdr header;
    size_t size = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!debug_section_name(elf, section, &header))
            continue;
        if (header.sh_flags & SHF_COMPRESSED || !elf_getdata(section, NULL))
            return; // it is damaged
        size += header.sh_size;
    }
    // libdw looks for split units beside the file, and a copy in memory is beside nothing.
    if (debug_info_is_split(info) || !cache_takes(size) || !elf_file_is_intact(file))
        return;
    struct elf_wrapper wrapper = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = debug_section_name(elf, section, &header);
        const Elf_Data *data = name ? elf_getdata(section, NULL) : NULL;
        if (data)
            elf_wrapper_add(&wrapper, name, data->d_buf, data->d_size);
    }
    struct bytes units = {0};
    debug_info_list_units(info, &units);
    elf_wrapper_add(&wrapper, DEBUG_UNITS_SECTION, units.items, units.count);
    ARRAY_FREE(&units);
    struct bytes wrapped = elf_wrapper_finish(&wrapper, file->header.e_machine);
    cache_store(file->build_id.text, file->size, wrapped.items, wrapped.count);
    ARRAY_FREE(&wrapped);
}

void inflated_close(struct inflated *inflated) {
    elf_end(inflated->elf);
    cache_close(&inflated->entry);
    inflated->elf = NULL;
}
