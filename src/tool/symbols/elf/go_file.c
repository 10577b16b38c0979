#include "symbols/elf/go_file.h"

#include "base/memory.h"

// Among the words of the runtime's `moduledata`, which starts with the addresses of the table and
// of its names.
enum { TEXT_WORD = 22, FUNCTION_DATA_WORD = 38, WORDS_ADDED_IN_20 = 2, MODULE_WORDS = 41 };

static struct unwind_bytes read_section(const struct elf_file *file, Elf *elf, const char *name) {
    GElf_Shdr header;
    void *data = elf_section_named(elf, name, &header)
                     ? elf_file_read(file, header.sh_offset, header.sh_size)
                     : NULL;
    return data ? (struct unwind_bytes){data, header.sh_size, header.sh_addr}
                : (struct unwind_bytes){0};
}

// A linker other than Go's own may have merged it into another section.
static bool find_table(const struct elf_file *file, Elf *elf, struct go_table *table) {
    static const char *const names[] = {".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct unwind_bytes section = read_section(file, elf, names[i]);
        uint8_t *data = (uint8_t *)section.data;
        for (uint64_t at = 0; at < section.size; at += sizeof at) {
            if (!go_table_open(table, (struct unwind_bytes){data + at, section.size - at,
                                                            section.address + at}))
                continue;
            table->bytes.data = memmove(data, data + at, section.size - at);
            return true;
        }
        free(data);
    }
    return false;
}

static bool find_module_data(const struct elf_file *file, Elf *elf, const struct go_table *table,
                             uint64_t words[MODULE_WORDS]) {
    static const char *const names[] = {".go.module", ".noptrdata"};
    const uint64_t start[] = {table->bytes.address, table->bytes.address + table->names};
    bool is_found = false;
    for (size_t i = 0; !is_found && i < COUNT_OF(names); i++) {
        struct unwind_bytes section = read_section(file, elf, names[i]);
        size_t bytes = MODULE_WORDS * sizeof *words;
        const void *found =
            section.size >= bytes
                ? memmem(section.data, section.size - bytes + sizeof start, start, sizeof start)
                : NULL;
        if ((is_found = found))
            memcpy(words, found, bytes);
        free((void *)section.data);
    }
    return is_found;
}

struct go_table *go_file_read(const struct elf_file *file, Elf *elf, bool with_inlined_calls) {
    GElf_Shdr header;
    struct go_table found;
    if (!(elf_section_named(elf, ".go.buildinfo", &header) ||
          elf_section_named(elf, ".gopclntab", &header)) ||
        !find_table(file, elf, &found))
        return NULL;
    uint64_t words[MODULE_WORDS] = {0};
    if (find_module_data(file, elf, &found, words))
        found.text_start = words[TEXT_WORD];
    else if (!found.text_start && elf_section_named(elf, ".text", &header))
        found.text_start = header.sh_addr;
    uint64_t data = words[FUNCTION_DATA_WORD + (found.version >= 20 ? WORDS_ADDED_IN_20 : 0)];
    if (with_inlined_calls && data && found.version >= 18)
        found.function_data.data = elf_file_read_from(file, data, &found.function_data.size);
    struct go_table *table = memory_zeroed(1, sizeof *table);
    *table = found;
    return table;
}

void go_file_close(struct go_table *table) {
    if (!table)
        return;
    free((void *)table->bytes.data);
    free((void *)table->function_data.data);
    free(table);
}
