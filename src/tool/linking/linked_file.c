#include "linking/linked_file.h"

#include "base/memory.h"
#include "machine_code.h"
#include "plt.h"

#include <unistd.h>

enum { HIDDEN_VERSION = 0x8000 };

struct table {
    Elf_Data *data; // NULL if the file has none
    size_t strings; // the section of its names
};

struct reading {
    Elf *elf;
    struct interner *names;
    struct linked_file *file;
    struct table symbols;
    struct map versions; // by index
    struct map copies, exported;
};

static struct table table_of(Elf *elf, uint32_t type) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return (struct table){elf_getdata(section, NULL), header.sh_link};
    return (struct table){0};
}

static const char *name_in(const struct reading *reading, struct table table, size_t offset) {
    const char *text = elf_strptr(reading->elf, table.strings, offset);
    return interner_keep(reading->names, text ? text : "");
}

static void read_dynamic_section(struct reading *reading) {
    struct table table = table_of(reading->elf, SHT_DYNAMIC);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table.data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_NEEDED)
            ARRAY_PUSH(&reading->file->needed, name_in(reading, table, entry.d_un.d_val));
        if (entry.d_tag == DT_SONAME)
            reading->file->soname = name_in(reading, table, entry.d_un.d_val);
    }
}

static void read_versions(struct reading *reading) {
    struct table table = table_of(reading->elf, SHT_GNU_verdef);
    GElf_Verdef version = {.vd_next = 1};
    GElf_Verdaux name;
    for (uint64_t at = 0;
         version.vd_next && at < INT32_MAX && gelf_getverdef(table.data, (int)at, &version);
         at += version.vd_next)
        if (!(version.vd_flags & VER_FLG_BASE) &&
            gelf_getverdaux(table.data, (int)(at + version.vd_aux), &name))
            map_put(&reading->versions, version.vd_ndx,
                    (uintptr_t)name_in(reading, table, name.vda_name));
}

static void read_relocations(struct reading *reading, Elf_Data *data) {
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
        int index = (int)GELF_R_SYM(relocation.r_info);
        if (!index || !gelf_getsym(reading->symbols.data, index, &symbol))
            continue;
        uintptr_t name = (uintptr_t)name_in(reading, reading->symbols, symbol.st_name);
        map_put(&reading->file->references, name, 1);
        map_put(&reading->file->names_by_slots, relocation.r_offset, name);
        // By address, since a variable's aliases are copied with it.
        if (GELF_R_TYPE(relocation.r_info) == ARCH_RELOCATION_COPY)
            map_put(&reading->copies, relocation.r_offset, 1);
    }
}

static bool is_function(const GElf_Sym *symbol) {
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC ||
           GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

// Not the names of versions, nor the marks that linkers put in every file.
static bool is_definition(const GElf_Sym *symbol) {
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           (is_function(symbol) || GELF_ST_TYPE(symbol->st_info) == STT_OBJECT ||
            GELF_ST_TYPE(symbol->st_info) == STT_TLS);
}

static struct definition definition_of(const struct reading *reading, struct table table,
                                       const GElf_Sym *symbol) {
    return (struct definition){.name = name_in(reading, table, symbol->st_name),
                               .address = symbol->st_value,
                               .size = symbol->st_size,
                               .is_function = is_function(symbol),
                               .is_weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK ||
                                          GELF_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE,
                               .is_copy = map_get(&reading->copies, symbol->st_value)};
}

static void read_exports(struct reading *reading) {
    Elf_Data *versions = table_of(reading->elf, SHT_GNU_versym).data;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(reading->symbols.data, i, &symbol); i++) {
        GElf_Versym version = 0;
        gelf_getversym(versions, i, &version);
        if (!is_definition(&symbol) || GELF_ST_BIND(symbol.st_info) == STB_LOCAL ||
            version & HIDDEN_VERSION)
            continue;
        struct definition definition = definition_of(reading, reading->symbols, &symbol);
        definition.version = map_get_pointer(&reading->versions, version);
        map_put(&reading->exported, (uintptr_t)definition.name, 1);
        ARRAY_PUSH(&reading->file->definitions, definition);
    }
}

static void read_private_functions(struct reading *reading) {
    struct table table = table_of(reading->elf, SHT_SYMTAB);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.data, i, &symbol); i++) {
        if (!is_definition(&symbol) || !is_function(&symbol))
            continue;
        struct definition definition = definition_of(reading, table, &symbol);
        definition.is_private = true;
        if (!map_get(&reading->exported, (uintptr_t)definition.name))
            ARRAY_PUSH(&reading->file->definitions, definition);
    }
}

static void read_file(struct reading *reading) {
    reading->symbols = table_of(reading->elf, SHT_DYNSYM);
    read_dynamic_section(reading);
    read_versions(reading);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reading->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            header.sh_flags & SHF_ALLOC)
            read_relocations(reading, elf_getdata(section, NULL));
    read_exports(reading);
    read_private_functions(reading);
    map_free(&reading->versions);
    map_free(&reading->copies);
    map_free(&reading->exported);
}

static bool is_loadable(const struct elf_file *file, Elf *elf, const char *path,
                        struct error *error) {
    if (!file)
        return access(path, R_OK) ? error_set_errno(error, "cannot read %s", path)
                                  : error_set(error, "%s is no program or library", path);
    if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
        return error_set(error, "%s is not linked yet, or is a core dump", path);
    if (file->header.e_machine != ARCH_ELF_MACHINE)
        return error_set(error, "%s is for another kind of processor", path);
    return elf_nextscn(elf, NULL) ||
           error_set(error, "%s is cut short or has no section headers", path);
}

const struct linked_file *linked_files_open(struct linked_files *files, const char *path,
                                            struct error *error) {
    path = interner_keep(&files->names, path);
    struct linked_file *file = map_get_pointer(&files->by_path, (uintptr_t)path);
    if (file)
        return file;
    struct elf_file *source = elf_file_open(path);
    Elf *elf = source ? elf_file_begin(source) : NULL;
    if (is_loadable(source, elf, path, error) && source) {
        file = memory_zeroed(1, sizeof *file);
        file->path = path;
        file->soname = interner_keep(&files->names, basename(path));
        file->build_id = source->build_id;
        read_file(&(struct reading){.elf = elf, .names = &files->names, .file = file});
        map_put(&files->by_path, (uintptr_t)path, (uintptr_t)file);
    }
    elf_end(elf);
    elf_file_close(source);
    return file;
}

void linked_files_free(struct linked_files *files) {
    MAP_EACH (entry, &files->by_path) {
        struct linked_file *file = (struct linked_file *)(uintptr_t)entry->value;
        ARRAY_FREE(&file->needed);
        ARRAY_FREE(&file->definitions);
        map_free(&file->references);
        map_free(&file->names_by_slots);
        free(file);
    }
    map_free(&files->by_path);
    interner_free(&files->names);
}
