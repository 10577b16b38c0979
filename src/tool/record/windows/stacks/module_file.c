// On Windows any open handle keeps a program from replacing the file, so it is copied and closed.
#include "record/stacks/module_file.h"

#include "record/stacks/module_code.h"
#include "record/windows/stacks/held_pe.h"
#include "symbols/pe_dwarf.h"
#include "symbols/pe_file.h"
#include "symbols/pe_functions.h"
#include "symbols/pe_symbolizer.h"
#include "symbols/pe_symbols.h"
#include "symbols/windows/files.h"

#include <windows.h>

static bool imports_weft(const struct pe_image *image) {
    enum { IMPORT_NAME = 12, IMPORT_BYTES = 20 };
    static const char library[] = "libweft";
    const uint8_t *import;
    for (uint32_t rva = pe_directory(image, PE_IMPORTS).rva;
         rva && (import = pe_bytes_at(image, rva, IMPORT_BYTES)) && pe_u32(import + IMPORT_NAME);
         rva += IMPORT_BYTES) {
        const char *name = pe_string_at(image, pe_u32(import + IMPORT_NAME));
        if (name && _strnicmp(name, library, strlen(library)) == 0)
            return true;
    }
    return false;
}

// The runtime's section outlasts stripping. Names add the header's functions and the stubs.
static void find_weft_functions(struct module_code *code, const struct pe_file *file) {
    struct pe_section section;
    if (pe_file_find_section(file, "weft_txt", &section)) {
        struct range range = {.start = section.rva, .end = (uint64_t)section.rva + section.size};
        symbol_table_add(&code->weft_functions, range, section.name, strlen(section.name));
    } else if (!imports_weft(&file->image)) {
        return;
    }
    code->uses_weft = true;
    symbol_table_add_pe(&code->weft_functions, file, WEFT_FUNCTION_PREFIX);
}

// `file` ran as `path`, and must outlive `code`.
static void module_code_read_pe(struct module_code *code, const struct pe_file *file,
                                const char *path) {
    // Before its own entry, each thread runs the loader's, which calls every DllMain.
    static const char *const entries[] = {"RtlUserThreadStart", "RtlUserFiberStart",
                                          "LdrInitializeThunk"};
    code->image = file->image;
    find_weft_functions(code, file);
    const char *name = strrchr(path, '/');
    if (name && _stricmp(name + 1, "ntdll.dll") == 0)
        for (size_t i = 0; i < COUNT_OF(entries); i++)
            symbol_table_add_pe(&code->thread_entries, file, entries[i]);
}

uint64_t module_code_function_start(const struct module_code *code, uint64_t offset) {
    return pe_function_start(&code->image, offset);
}

bool module_code_is_entry(const struct module_code *code, uint64_t offset) {
    return symbol_table_find(&code->thread_entries, offset);
}

struct held_pe {
    struct module_file common;
    struct pe_file *file; // NULL if it was gone when its code was wanted
    enum pe_parts parts;
};

bool module_path_is_wefts(const char *path) {
    static const char prefix[] = "libweft";
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *suffix = strrchr(name, '.');
    return _strnicmp(name, prefix, strlen(prefix)) == 0 && suffix && _stricmp(suffix, ".dll") == 0;
}

static bool is_part_of_windows(const char *path) {
    wchar_t folder[MAX_PATH], *wide = wide_path_of(path);
    UINT length = GetSystemWindowsDirectoryW(folder, MAX_PATH);
    bool is_inside = length && length < MAX_PATH && _wcsnicmp(wide, folder, length) == 0 &&
                     wide[length] == L'\\' && _wcsnicmp(wide + length, L"\\Temp\\", 6) != 0;
    free(wide);
    return is_inside;
}

struct pe_file *pe_read_build(const char *path, const struct build_id *id, enum pe_parts parts) {
    struct pe_file *file = pe_file_read(open_without_locking(path), parts);
    if (!file || !id->text[0] || strcmp(file->build_id.text, id->text) == 0)
        return file;
    pe_file_free(file);
    return NULL;
}

struct module_file *module_file_open(const struct code_mapping *mapping, const char *path) {
    // The system's many libraries stay where they are, and most are never in a stack.
    enum pe_parts parts = is_part_of_windows(path) ? PE_PARTS_HEADERS : PE_PARTS_CODE;
    struct pe_file *file = pe_read_build(path, &mapping->build_id, parts);
    if (!file)
        return NULL;
    struct held_pe *held = memory_zeroed(1, sizeof *held);
    *held = (struct held_pe){
        {.size = file->image.image_size, .build_id = file->build_id}, .file = file, .parts = parts};
    held->common.has_fragile_symbols =
        parts == PE_PARTS_CODE && (pe_pdb_path(&file->image) || pe_has_dwarf(file));
    return &held->common;
}

void module_file_close(struct module_file *file) {
    pe_file_free(((struct held_pe *)file)->file);
    free(file);
}

uint64_t module_file_address_of(const struct module_file *file, uint64_t offset) {
    (void)file; // an image is mapped whole, so that is an RVA already
    return offset;
}

void module_file_read_code(struct module_file *file, const char *path, struct module_code *code) {
    struct held_pe *held = (struct held_pe *)file;
    if (held->parts == PE_PARTS_HEADERS) {
        pe_file_free(held->file);
        held->file = pe_read_build(path, &file->build_id, held->parts = PE_PARTS_CODE);
    }
    if (held->file)
        module_code_read_pe(code, held->file, path);
}

const struct pe_file *module_pe_file(const struct module_file *file) {
    return file ? ((const struct held_pe *)file)->file : NULL;
}

// DWARF is large, so it is read only here, on the thread that names. It needs the copy no longer.
struct symbolizer *module_file_read_symbols(struct module_file *file, const char *path) {
    const struct pe_file *held = module_pe_file(file);
    struct pe_file *whole = held && pe_has_dwarf(held) && !is_part_of_windows(path)
                                ? pe_read_build(path, &file->build_id, PE_PARTS_ALL)
                                : NULL;
    struct symbolizer *symbolizer = held ? symbolizer_open_pe(whole ? whole : held, path) : NULL;
    pe_file_free(whole);
    return symbolizer;
}

struct fingerprint module_file_fingerprint(const struct module_file *file) {
    const struct held_pe *held = (const struct held_pe *)file;
    return held->file ? pe_file_fingerprint(held->file) : (struct fingerprint){0};
}
