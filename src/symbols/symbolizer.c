#include "symbols/symbolizer.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "symbols/debug_file.h"
#include "symbols/debug_info.h"
#include "symbols/demangling.h"
#include "symbols/symbol_table.h"

#include <string.h>

struct symbolizer {
    struct symbol_table symbols;
    struct debug_info *debug_info;
    Elf *debug_elf;              // which `debug_info` points into
    struct elf_file *debug_file; // if that is not the module itself
    // The last answer, and the strings that were made for it.
    struct debug_frames found;
    ARRAY(struct source_frame) frames;
    ARRAY(char *) strings;
};

static uint64_t code_start_of(Elf *elf) {
    uint64_t start = UINT64_MAX;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            start = min_u64(start, header.sh_addr);
    return start;
}

static void read_debug_file(struct symbolizer *symbolizer, const struct elf_file *file, Elf *elf,
                            const char *path) {
    char *debug_path;
    symbolizer->debug_file = debug_file_find(file, elf, path, &debug_path);
    Elf *debug_elf = symbolizer->debug_file ? elf_file_begin(symbolizer->debug_file) : NULL;
    if (debug_elf) {
        symbol_table_add_functions(&symbolizer->symbols, debug_elf, "");
        symbolizer->debug_info = debug_info_open(debug_elf, debug_path, code_start_of(debug_elf));
        symbolizer->debug_elf = debug_elf;
    }
    free(debug_path);
}

static void read_module(struct symbolizer *symbolizer, const struct elf_file *file, Elf *elf,
                        const char *path) {
    symbol_table_add_functions(&symbolizer->symbols, elf, "");
    symbolizer->debug_info = debug_info_open(elf, path, code_start_of(elf));
    if (symbolizer->debug_info)
        symbolizer->debug_elf = elf;
    else
        read_debug_file(symbolizer, file, elf, path);
    symbol_table_add_plt(&symbolizer->symbols, elf, "");
}

struct symbolizer *symbolizer_open(const struct elf_file *file, const char *path) {
    Elf *elf = elf_file_begin(file);
    if (!elf)
        return NULL;
    struct symbolizer *symbolizer = memory_zeroed(1, sizeof *symbolizer);
    read_module(symbolizer, file, elf, path);
    if (elf != symbolizer->debug_elf)
        elf_end(elf);
    if (elf_file_is_intact(file))
        return symbolizer;
    symbolizer_close(symbolizer);
    return NULL;
}

struct symbolizer *symbolizer_open_kernel(void) {
    struct symbolizer *symbolizer = memory_zeroed(1, sizeof *symbolizer);
    symbol_table_add_kernel(&symbolizer->symbols);
    return symbolizer;
}

static void forget_answer(struct symbolizer *symbolizer) {
    ARRAY_EACH (string, &symbolizer->strings)
        free(*string);
    symbolizer->strings.count = symbolizer->frames.count = symbolizer->found.count = 0;
}

void symbolizer_close(struct symbolizer *symbolizer) {
    if (!symbolizer)
        return;
    forget_answer(symbolizer);
    ARRAY_FREE(&symbolizer->strings);
    ARRAY_FREE(&symbolizer->frames);
    ARRAY_FREE(&symbolizer->found);
    symbol_table_free(&symbolizer->symbols);
    debug_info_close(symbolizer->debug_info);
    elf_end(symbolizer->debug_elf);
    elf_file_close(symbolizer->debug_file);
    free(symbolizer);
}

static const char *keep(struct symbolizer *symbolizer, char *string) {
    ARRAY_PUSH(&symbolizer->strings, string);
    return string;
}

static const char *demangled(struct symbolizer *symbolizer, const char *name) {
    return symbol_is_mangled(name) ? keep(symbolizer, symbol_demangled(name)) : name;
}

static const char *full_path(struct symbolizer *symbolizer, const struct debug_frame *frame) {
    if (!frame->file)
        return "";
    // A relative folder, as reproducible builds have, is often part of the file's name already.
    if (frame->file[0] == '/' || !frame->folder || frame->folder[0] != '/')
        return frame->file;
    return keep(symbolizer, string_format("%s/%s", frame->folder, frame->file));
}

static bool is_better_name(const char *symbol, const struct debug_frame *function) {
    // gcc gives local C++ functions no linkage name, and then only the symbol has their scope.
    if (symbol_is_mangled(symbol) || symbol_is_mangled(function->name))
        return symbol_is_mangled(symbol) && !function->is_linkage_name;
    // glibc's debug information knows malloc only as __GI___libc_malloc.
    size_t underscores = strspn(function->name, "_");
    return strspn(symbol, "_") < underscores ||
           (underscores && strspn(symbol, "_") == underscores &&
            strlen(symbol) < strlen(function->name));
}

static void complete_name(struct debug_frames *frames, const char *symbol) {
    struct debug_frame *function = ARRAY_LAST(frames);
    const char *name = function->name;
    if (!symbol || (name && !is_better_name(symbol, function)))
        return;
    function->name = symbol;
    // A function that the compiler split in two has one half inlined into the other.
    ARRAY_EACH (frame, frames)
        if (name && frame->name == name)
            frame->name = symbol;
}

const struct source_frame *symbolizer_find(struct symbolizer *symbolizer, uint64_t address,
                                           size_t *count) {
    forget_answer(symbolizer);
    if (symbolizer->debug_info)
        debug_info_find(symbolizer->debug_info, address, &symbolizer->found);
    ARRAY_EXTEND(&symbolizer->found, 1);
    complete_name(&symbolizer->found, symbol_table_find(&symbolizer->symbols, address));
    ARRAY_EACH (found, &symbolizer->found) {
        struct source_frame frame = {demangled(symbolizer, found->name),
                                     full_path(symbolizer, found), found->line};
        ARRAY_PUSH(&symbolizer->frames, frame);
    }
    *count = symbolizer->frames.count;
    return symbolizer->frames.items;
}
