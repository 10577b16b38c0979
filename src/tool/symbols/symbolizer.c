#include "symbols/symbolizer.h"

#include "base/memory.h"
#include "symbols/demangling.h"

#include <inttypes.h>
#include <string.h>

struct symbolizer {
    struct symbol_table symbols;
    struct debug_source debug;
    // The last answer, and the strings that were made for it.
    struct debug_frames found;
    ARRAY(struct source_frame) frames;
    ARRAY(char *) strings;
};

struct symbolizer *symbolizer_create(struct symbol_table symbols, struct debug_source debug) {
    struct symbolizer *symbolizer = memory_zeroed(1, sizeof *symbolizer);
    symbolizer->symbols = symbols;
    symbolizer->debug = debug;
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
    if (symbolizer->debug.reader)
        symbolizer->debug.close(symbolizer->debug.reader);
    free(symbolizer);
}

static const char *keep(struct symbolizer *symbolizer, char *string) {
    ARRAY_PUSH(&symbolizer->strings, string);
    return string;
}

static const char *demangled(struct symbolizer *symbolizer, const char *name) {
    return symbol_is_mangled(name) ? keep(symbolizer, symbol_demangled(name)) : name;
}

// Also as a compiler on Windows spells it.
static bool is_absolute(const char *path) {
    return path[0] == '/' || path[0] == '\\' ||
           (path[0] && path[1] == ':' && (path[2] == '/' || path[2] == '\\'));
}

static const char *full_path(struct symbolizer *symbolizer, const struct debug_frame *frame) {
    if (!frame->file)
        return "";
    // A relative folder, as reproducible builds have, is often part of the file's name already.
    if (is_absolute(frame->file) || !frame->folder || !is_absolute(frame->folder))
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
    if (symbolizer->debug.reader)
        symbolizer->debug.find(symbolizer->debug.reader, address, &symbolizer->found);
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

const char *symbolizer_refused_file(const struct symbolizer *symbolizer) {
    const struct debug_source *debug = &symbolizer->debug;
    return debug->refused_file ? debug->refused_file(debug->reader) : NULL;
}

char *symbolizer_name_variable(const struct symbolizer *symbolizer, uint64_t address) {
    const struct range *range = range_index_find(&symbolizer->symbols.ranges, address);
    const struct debug_source *debug = &symbolizer->debug;
    uint64_t start = range ? range->start : 0;
    const char *symbol = range ? symbol_table_find(&symbolizer->symbols, address)
                         : debug->find_variable
                             ? debug->find_variable(debug->reader, address, &start)
                             : NULL;
    if (!symbol)
        return NULL;
    char *name = symbol_is_mangled(symbol) ? symbol_demangled(symbol) : string_copy(symbol);
    if (address == start)
        return name;
    char *member = string_format("%s+0x%" PRIx64, name, address - start);
    free(name);
    return member;
}

bool symbolizer_find_range(const struct symbolizer *symbolizer, uint64_t address, uint64_t *start,
                           uint64_t *size) {
    const struct range *range = range_index_find(&symbolizer->symbols.ranges, address);
    *start = range ? range->start : 0;
    *size = range ? range->end - range->start : 0;
    return range;
}

bool symbolizer_is_by_clang(const struct symbolizer *symbolizer) {
    return symbolizer->symbols.is_by_clang;
}
