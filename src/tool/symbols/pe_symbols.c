// Neither COFF's symbols nor exports have a size, so .pdata must say where a name stops.
#include "symbols/pe_symbols.h"

#include "base/numbers.h"
#include "symbols/pe_functions.h"

enum {
    SYMBOL_SHORT_NAME_BYTES = 8,
    SYMBOL_LONG_NAME = 4,
    SYMBOL_VALUE = 8,
    SYMBOL_SECTION = 12,
    SYMBOL_TYPE = 14,
    SYMBOL_CLASS = 16,
    SYMBOL_EXTRA_RECORDS = 17,
};
enum { TYPE_FUNCTION = 0x20, CLASS_EXTERNAL = 2, CLASS_STATIC = 3, CLASS_LABEL = 6 };
enum {
    EXPORTS_ADDRESS_COUNT = 20,
    EXPORTS_NAME_COUNT = 24,
    EXPORTS_ADDRESSES = 28,
    EXPORTS_NAMES = 32,
    EXPORTS_ORDINALS = 36,
    EXPORTS_BYTES = 40,
};
enum { FUNCTION_ALIGNMENT = 16, LONGEST_LEAF = 4096, LONGEST_NAME = 16 << 10 };
// A file can point any number of symbols at one long name.
enum { MOST_NAME_BYTES = 1 << 30 };

struct symbol {
    const char *name;
    uint32_t rva;
    bool is_function, is_public;
    bool has_all_neighbours; // the next function has a name in the table too
};

// Whether x64 code up to `end` closes with a return, or with what is put between functions.
static bool ends_function(const uint8_t *start, const uint8_t *end) {
    static const uint8_t last_bytes[] = {0xc3, 0xcc, 0x90}; // ret, int3, nop
    static const uint8_t long_nop[] = {0x0f, 0x1f}, nop_operands[] = {0, 0x40, 0x44, 0x80, 0x84};
    if (memchr(last_bytes, end[-1], sizeof last_bytes))
        return true;
    while (end > start && memchr(nop_operands, end[-1], sizeof nop_operands))
        end--;
    return (size_t)(end - start) >= sizeof long_nop &&
           memcmp(end - sizeof long_nop, long_nop, sizeof long_nop) == 0;
}

// Of a function that .pdata does not list. Too early an end costs a name; too late a one would
// give its name to another.
static uint64_t guess_end(const struct pe_image *image, uint32_t start, uint64_t limit) {
    enum { JUMP = 0xe9, JUMP_BYTES = 5, INDIRECT_JUMP = 0x25ff, INDIRECT_JUMP_BYTES = 6 };
    uint64_t size = min_u64(limit - start, LONGEST_LEAF);
    const uint8_t *code = pe_bytes_at(image, start, size);
    if (!code || size <= INDIRECT_JUMP_BYTES)
        return code ? limit : start;
    if (code[0] == JUMP || pe_u16(code) == INDIRECT_JUMP)
        return start + (code[0] == JUMP ? JUMP_BYTES : INDIRECT_JUMP_BYTES);
    uint64_t length = FUNCTION_ALIGNMENT - start % FUNCTION_ALIGNMENT;
    while (length < size && !ends_function(code, code + length))
        length += FUNCTION_ALIGNMENT;
    return start + min_u64(length, size);
}

static bool starts_with(const char *name, const char *prefix) {
    return name && *name && strncmp(name, prefix, strlen(prefix)) == 0;
}

static void add_symbol(struct symbol_table *table, const struct pe_image *image,
                       const struct symbol *symbol) {
    struct pe_section section;
    if (!pe_section_at(image, symbol->rva, &section) || table->names.count > MOST_NAME_BYTES)
        return;
    bool is_code = section.flags & PE_SECTION_EXECUTABLE;
    // Variables name locks. The linker's own marks start with two underscores.
    if (!is_code && !(section.flags & PE_SECTION_WRITABLE && symbol->has_all_neighbours &&
                      !starts_with(symbol->name, "__") && strcmp(section.name, ".idata") != 0))
        return;
    struct range range = {.start = symbol->rva,
                          .end = (uint64_t)section.rva + section.size,
                          .rank = symbol_rank(symbol->name, symbol->is_function, symbol->is_public),
                          .open_ended = true};
    struct pe_function_part part;
    bool has_part = is_code && pe_function_part_from(image, symbol->rva, &part);
    bool is_listed = has_part && part.start <= symbol->rva;
    if (is_listed && part.start < symbol->rva && !symbol->is_function)
        return; // a label
    if (has_part)
        range.end = min_u64(range.end, is_listed ? part.end : part.start);
    if (!is_listed && !symbol->has_all_neighbours)
        range.end = guess_end(image, symbol->rva, range.end);
    symbol_table_add(table, range, symbol->name, strnlen(symbol->name, LONGEST_NAME));
}

static void add_coff_symbols(struct symbol_table *table, const struct pe_file *file,
                             const char *prefix) {
    for (size_t at = 0; at < file->symbols.count;) {
        const uint8_t *record = file->symbols.items + at;
        at += (size_t)COFF_SYMBOL_BYTES * (1 + record[SYMBOL_EXTRA_RECORDS]);
        char short_name[SYMBOL_SHORT_NAME_BYTES + 1] = {0};
        memcpy(short_name, record, SYMBOL_SHORT_NAME_BYTES);
        const char *name =
            pe_u32(record) ? short_name : pe_file_string(file, pe_u32(record + SYMBOL_LONG_NAME));
        uint32_t section = pe_u16(record + SYMBOL_SECTION) - 1U;
        bool is_public = record[SYMBOL_CLASS] == CLASS_EXTERNAL;
        // A name with a dot in front is that of an object's section, or a helper of the linker.
        if (section >= file->image.section_count || name[0] == '.' || !starts_with(name, prefix) ||
            !(is_public || record[SYMBOL_CLASS] == CLASS_STATIC ||
              record[SYMBOL_CLASS] == CLASS_LABEL))
            continue;
        struct symbol symbol = {.name = name,
                                .rva = pe_section(&file->image, section).rva +
                                       pe_u32(record + SYMBOL_VALUE),
                                .is_function = pe_u16(record + SYMBOL_TYPE) == TYPE_FUNCTION,
                                .is_public = is_public,
                                .has_all_neighbours = !*prefix};
        add_symbol(table, &file->image, &symbol);
    }
}

static const uint8_t *export_array(const struct pe_image *image, const uint8_t *field,
                                   uint64_t count, size_t item_size) {
    return pe_bytes_at(image, pe_u32(field), count * item_size);
}

static void add_exports(struct symbol_table *table, const struct pe_image *image,
                        const char *prefix) {
    struct pe_range range = pe_directory(image, PE_EXPORTS);
    const uint8_t *exports = range.size ? pe_bytes_at(image, range.rva, EXPORTS_BYTES) : NULL;
    if (!exports)
        return;
    uint32_t address_count = pe_u32(exports + EXPORTS_ADDRESS_COUNT);
    uint32_t count = min_u64(pe_u32(exports + EXPORTS_NAME_COUNT), UINT16_MAX + 1);
    const uint8_t *addresses =
        export_array(image, exports + EXPORTS_ADDRESSES, address_count, sizeof(uint32_t));
    const uint8_t *names = export_array(image, exports + EXPORTS_NAMES, count, sizeof(uint32_t));
    const uint8_t *ordinals =
        export_array(image, exports + EXPORTS_ORDINALS, count, sizeof(uint16_t));
    for (uint32_t i = 0; addresses && names && ordinals && i < count; i++) {
        uint32_t ordinal = pe_u16(ordinals + i * sizeof(uint16_t));
        const char *name = pe_string_at(image, pe_u32(names + i * sizeof(uint32_t)));
        if (ordinal >= address_count || !starts_with(name, prefix))
            continue;
        struct symbol symbol = {.name = name,
                                .rva = pe_u32(addresses + ordinal * sizeof(uint32_t)),
                                .is_function = true,
                                .is_public = true};
        if (symbol.rva - range.rva >= range.size) // else it is forwarded to another library
            add_symbol(table, image, &symbol);
    }
}

// Gives a function's name to its other parts. The table is sorted, before and after.
static void name_other_parts(struct symbol_table *table, const struct pe_image *image) {
    struct range_index parts = {0};
    struct pe_function_part part;
    for (uint32_t rva = 0; pe_function_part_from(image, rva, &part); rva = part.end) {
        const struct range *first =
            part.function != part.start ? range_index_find(&table->ranges, part.function) : NULL;
        if (first)
            ARRAY_PUSH(&parts,
                       (struct range){.start = part.start, .end = part.end, .value = first->value});
    }
    ARRAY_EACH (range, &parts)
        ARRAY_PUSH(&table->ranges, *range);
    if (parts.count)
        range_index_sort(&table->ranges);
    ARRAY_FREE(&parts);
}

void symbol_table_add_pe(struct symbol_table *table, const struct pe_file *file,
                         const char *prefix) {
    add_coff_symbols(table, file, prefix);
    add_exports(table, &file->image, prefix);
    range_index_sort(&table->ranges);
    name_other_parts(table, &file->image);
}
