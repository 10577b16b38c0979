#include "record/linux/stacks/elf_code.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "symbols/debug_frame.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/go_file.h"
#include "unwind/undescribed.h"

#include <string.h>
#include <unistd.h>

static const char weft_prefix[] = WEFT_FUNCTION_PREFIX;

static void read_index(struct module_code *code, const struct elf_file *file) {
    ARRAY_EACH (segment, &file->segments) {
        if (segment->p_type != PT_GNU_EH_FRAME || code->index)
            continue;
        code->index = elf_file_read(file, segment->p_offset, segment->p_filesz);
        struct unwind_bytes header = {code->index, segment->p_filesz, segment->p_vaddr};
        if (code->index)
            unwind_table_read_header(&code->table, header);
    }
}

// Without section headers only its start is known, so it is taken to run to its segment's end.
static bool find_frames(const struct module_code *code, const struct elf_file *file, Elf *elf,
                        GElf_Shdr *section) {
    if (elf_section_named(elf, ".eh_frame", section))
        return true;
    uint64_t address = code->table.frames.address;
    ARRAY_EACH (segment, &file->segments) {
        uint64_t inside = address - segment->p_vaddr;
        if (address && segment->p_type == PT_LOAD && inside < segment->p_filesz) {
            *section = (GElf_Shdr){.sh_addr = address,
                                   .sh_offset = segment->p_offset + inside,
                                   .sh_size = segment->p_filesz - inside};
            return true;
        }
    }
    return false;
}

static int compare_entries(const void *first, const void *second) {
    const struct unwind_index_entry *a = first, *b = second;
    return COMPARE(a->function, b->function);
}

static void build_index(struct module_code *code) {
    size_t count = unwind_table_list(&code->table, NULL, 0);
    code->index = memory_resize(code->index, count + 1, sizeof(struct unwind_index_entry));
    unwind_table_list(&code->table, code->index, count);
    qsort(code->index, count, sizeof(struct unwind_index_entry), compare_entries);
    code->table.index = code->index;
    code->table.index_count = count;
    code->table.index_base = code->table.frames.address;
}

static bool read_code(const void *source, uint64_t address, uint8_t *code, size_t size) {
    const struct elf_file *file = source;
    ARRAY_EACH (segment, &file->segments) {
        uint64_t inside = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && inside < segment->p_filesz)
            return pread(file->fd, code, size, (off_t)(segment->p_offset + inside)) ==
                   (ssize_t)size;
    }
    return false;
}

static void read_unwind_table(struct module_code *code, const struct elf_file *file, Elf *elf) {
    GElf_Shdr section;
    read_index(code, file);
    code->table.entry_point = file->header.e_entry;
    code->table.read_code = read_code;
    code->table.code_source = file;
    if (find_frames(code, file, elf, &section))
        code->frames = elf_file_read(file, section.sh_offset, section.sh_size);
    if (!code->frames)
        return;
    code->table.frames = (struct unwind_bytes){code->frames, section.sh_size, section.sh_addr};
    if (!code->table.index)
        build_index(code);
}

static bool add_debug_frame(struct module_code *code, Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_section_named(elf, ".debug_frame", &header) : NULL;
    if (section && header.sh_flags & SHF_COMPRESSED)
        elf_compress(section, 0, 0);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return false;
    struct bytes frames = {code->frames, code->table.frames.size, code->table.frames.size};
    frames_append_debug_frame(&frames, data->d_buf, data->d_size);
    code->table.frames.data = code->frames = frames.items;
    code->table.frames.size = frames.count;
    build_index(code);
    return true;
}

static void read_debug_frame(struct module_code *code, const struct elf_file *file, Elf *elf,
                             const char *path) {
    GElf_Shdr header;
    if (add_debug_frame(code, elf) || elf_section_named(elf, ".debug_info", &header))
        return;
    char *debug_path;
    struct elf_file *debug_file = debug_file_find(file, elf, path, &debug_path);
    Elf *debug = debug_file ? elf_file_begin(debug_file) : NULL;
    add_debug_frame(code, debug);
    elf_end(debug);
    elf_file_close(debug_file);
    free(debug_path);
}

static union unwind_rule rule_of_go(const void *table, uint64_t address) {
    return go_table_rule(table, address);
}

static void close_go(void *table) {
    go_file_close(table);
}

static bool imports_weft(Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".dynstr", &header);
    Elf_Data *names = section ? elf_getdata(section, NULL) : NULL;
    return names && names->d_buf &&
           memmem(names->d_buf, names->d_size, weft_prefix, strlen(weft_prefix));
}

// The runtime's section outlasts stripping. Names add the header's functions and the stubs, and
// mean nothing in a module that does not use weft.
static void find_weft_functions(struct module_code *code, Elf *elf) {
    GElf_Shdr section;
    if (elf_section_named(elf, "weft_text", &section)) {
        struct range range = {.start = section.sh_addr, .end = section.sh_addr + section.sh_size};
        symbol_table_add(&code->weft_functions, range, weft_prefix, strlen(weft_prefix));
    } else if (!imports_weft(elf)) {
        return;
    }
    code->uses_weft = true;
    symbol_table_add_functions(&code->weft_functions, elf, weft_prefix);
    symbol_table_add_plt(&code->weft_functions, elf, weft_prefix);
}

void module_code_read_elf(struct module_code *code, const struct elf_file *file, const char *path) {
    Elf *elf = elf_file_begin(file);
    if (elf && gelf_getclass(elf) == ELFCLASS64) {
        read_unwind_table(code, file, elf);
        code->table.rule_source = go_file_read(file, elf, false);
        code->table.find_rule = code->table.rule_source ? rule_of_go : NULL;
        code->close_rule_source = close_go;
        if (!code->table.rule_source)
            read_debug_frame(code, file, elf, path);
        find_weft_functions(code, elf);
    }
    elf_end(elf);
    if (!elf_file_is_intact(file))
        module_code_free(code);
}

uint64_t module_code_function_start(const struct module_code *code, uint64_t offset) {
    struct unwind_function function;
    return unwind_table_find(&code->table, offset, &function)
               ? function.start
               : unwind_table_gap_start(&code->table, offset);
}

bool module_code_is_entry(const struct module_code *code, uint64_t offset) {
    struct unwind_place place = {code->table, offset};
    return unwind_is_outermost(&place) || unwind_is_fiber_entry(&place);
}
