#include "symbols/elf/elf_symbolizer.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/debug_info.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/go_file.h"
#include "symbols/elf/inflated.h"
#include "symbols/elf/mini_debug_info.h"

struct elf_reader {
    struct debug_info *info;
    Elf *elf;                    // which `info` points into
    struct elf_file *debug_file; // if that is not the module itself
    struct inflated inflated;    // which it points into instead, if that is not empty
    struct go_table *go;         // or NULL
};

static void find_frames(void *context, uint64_t address, struct debug_frames *frames) {
    struct elf_reader *reader = context;
    if (reader->go)
        go_table_find(reader->go, address, frames);
    if (reader->info && !frames->count)
        debug_info_find(reader->info, address, frames);
}

static void close_reader(void *context) {
    struct elf_reader *reader = context;
    go_file_close(reader->go);
    debug_info_close(reader->info);
    inflated_close(&reader->inflated);
    elf_end(reader->elf);
    elf_file_close(reader->debug_file);
    free(reader);
}

static uint64_t code_start_of(Elf *elf) {
    uint64_t start = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            start = min_u64(start, header.sh_addr);
    return start;
}

static void read_dwarf(struct elf_reader *reader, const struct elf_file *file, Elf *elf,
                       const char *path) {
    bool is_kept = inflated_is_worth_keeping(file, elf);
    if (is_kept)
        reader->inflated = inflated_open(file);
    Elf *cached = reader->inflated.elf;
    reader->info = debug_info_open(cached ? cached : elf, path, code_start_of(elf));
    if (is_kept && !cached && reader->info)
        inflated_store(file, elf, reader->info);
    if (!reader->info)
        inflated_close(&reader->inflated);
}

static void read_debug_file(struct elf_reader *reader, struct symbol_table *symbols,
                            const struct elf_file *file, Elf *elf, const char *path) {
    char *debug_path;
    reader->debug_file = debug_file_find(file, elf, path, &debug_path);
    reader->elf = reader->debug_file ? elf_file_begin(reader->debug_file) : NULL;
    if (reader->elf) {
        symbol_table_add_all(symbols, reader->elf);
        read_dwarf(reader, reader->debug_file, reader->elf, debug_path);
    }
    free(debug_path);
}

// Each compiler that had a part in it leaves its name there.
static bool is_by_clang(Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".comment", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    return data && data->d_buf && memmem(data->d_buf, data->d_size, "clang", strlen("clang"));
}

struct symbolizer *symbolizer_open_elf(const struct elf_file *file, const char *path) {
    Elf *elf = elf_file_begin(file);
    if (!elf)
        return NULL;
    struct symbol_table symbols = {.is_by_clang = is_by_clang(elf)};
    struct elf_reader *reader = memory_zeroed(1, sizeof *reader);
    symbol_table_add_all(&symbols, elf);
    read_dwarf(reader, file, elf, path);
    if (reader->info)
        reader->elf = elf;
    else
        read_debug_file(reader, &symbols, file, elf, path);
    if (!reader->debug_file)
        symbol_table_add_mini_debug_info(&symbols, elf);
    reader->go = go_file_read(file, elf, true);
    symbol_table_add_plt(&symbols, elf, "");
    if (elf != reader->elf)
        elf_end(elf);
    struct symbolizer *symbolizer = symbolizer_create(
        symbols,
        (struct debug_source){.find = find_frames, .close = close_reader, .reader = reader});
    if (elf_file_is_intact(file))
        return symbolizer;
    symbolizer_close(symbolizer);
    return NULL;
}
