#include "record/windows/stacks/pe_code.h"

#include "symbols/pe_functions.h"
#include "symbols/pe_symbols.h"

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

void module_code_read_pe(struct module_code *code, const struct pe_file *file, const char *path) {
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
