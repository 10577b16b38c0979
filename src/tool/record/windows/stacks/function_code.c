// Reads a function's code from a PE file.
#include "base/files.h"
#include "base/memory.h"
#include "record/code/code_reader.h"
#include "record/code/describing.h"
#include "record/stacks/hot_code.h"
#include "record/windows/stacks/held_pe.h"
#include "symbols/demangling.h"
#include "symbols/pe_functions.h"
#include "symbols/pe_symbolizer.h"

#include <windows.h>

// Calls of other modules go through the import table.
static void name_slots(struct reading *reading, const void *file) {
    const struct pe_image *image = &((const struct pe_file *)file)->image;
    const IMAGE_IMPORT_DESCRIPTOR *table;
    for (uint32_t at = pe_directory(image, PE_IMPORTS).rva;
         at && (table = pe_bytes_at(image, at, sizeof *table)) && table->Name;
         at += sizeof *table) {
        const void *entry;
        for (uint32_t slot = table->FirstThunk;
             (entry = pe_bytes_at(image, slot, sizeof(uint64_t))) && pe_u64(entry);
             slot += sizeof(uint64_t)) {
            const char *name =
                IMAGE_SNAP_BY_ORDINAL64(pe_u64(entry))
                    ? NULL
                    : pe_string_at(image, pe_u32(entry) + offsetof(IMAGE_IMPORT_BY_NAME, Name));
            if (name && map_remove(&reading->slots, slot))
                reading_add_name(reading, slot, symbol_demangled(name));
        }
    }
}

// .pdata need not list a function that calls nothing.
static bool find_in_file(const struct pe_file *file, const struct symbolizer *symbolizer,
                         uint64_t offset, uint64_t *start, uint64_t *size) {
    struct pe_function_part part, next;
    if (!pe_function_part_from(&file->image, (uint32_t)offset, &part) || part.start > offset)
        return symbolizer && symbolizer_find_range(symbolizer, offset, start, size);
    // Its parts count as one as far as they adjoin.
    while (pe_function_part_from(&file->image, part.start - 1, &next) && next.end == part.start &&
           next.start < next.end && next.function == part.function)
        part.start = next.start;
    while (pe_function_part_from(&file->image, part.end, &next) && next.start == part.end &&
           next.start < next.end && next.function == part.function)
        part.end = next.end;
    *start = part.start;
    *size = part.end - part.start;
    return true;
}

static bool read_from_file(const struct pe_file *file, struct symbolizer *symbolizer,
                           uint64_t offset, struct function_code *code) {
    uint64_t size;
    const void *bytes = file && find_in_file(file, symbolizer, offset, &code->start, &size) &&
                                size <= LARGEST_FUNCTION_CODE
                            ? pe_bytes_at(&file->image, (uint32_t)code->start, size)
                            : NULL;
    if (!bytes)
        return false;
    code->machine = MACHINE_X86_64;
    bytes_put(&code->bytes, bytes, size);
    function_code_describe(code, symbolizer, name_slots, file);
    return true;
}

bool module_find_function(struct module *module, uint64_t offset, uint64_t *start, uint64_t *size) {
    const struct symbolizer *symbolizer = module_symbolizer(module); // this reads its code too
    const struct pe_file *file = module_pe_file(module_file(module));
    return file && find_in_file(file, symbolizer, offset, start, size);
}

bool module_read_function(struct module *module, uint64_t offset, struct function_code *code) {
    struct symbolizer *symbolizer = module_symbolizer(module);
    return read_from_file(module_pe_file(module_file(module)), symbolizer, offset, code);
}

static bool load(const struct trace_module *module, uint64_t offset, struct function_code *code) {
    struct build_id id;
    snprintf(id.text, sizeof id.text, "%s", module->build_id);
    char *path = *id.text ? path_find_real(module->path) : NULL;
    struct pe_file *file = path ? pe_read_build(path, &id, PE_PARTS_ALL) : NULL;
    struct symbolizer *symbolizer = file ? symbolizer_open_pe(file, path) : NULL;
    bool is_read = read_from_file(file, symbolizer, offset, code);
    symbolizer_close(symbolizer);
    pe_file_free(file);
    free(path);
    return is_read;
}

const struct code_reader local_code_reader = {disassemble, load};
