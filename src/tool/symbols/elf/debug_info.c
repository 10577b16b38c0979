// libdw's own lookups need .debug_aranges, which clang leaves out, and walk a whole unit for each
// address. So units, their functions and the calls inlined there are indexed here, each when it is
// first needed.
#include "symbols/elf/debug_info.h"

#include "base/memory.h"
#include "symbols/elf/debug_file.h"
#include "symbols/range_index.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <string.h>

enum { DEEPEST_NESTING = 256 };

// A function or an inlined call.
struct scope {
    Dwarf_Die die;
    bool indexed;
    struct range_index calls; // each value is the number of a scope
};

struct unit {
    Dwarf_Off offset; // of `die`, which is looked up when it is first needed
    Dwarf_Die die;    // with split DWARF the skeleton, which has the lines
    bool indexed;
    ARRAY(struct scope) scopes;
    struct range_index function_ranges;
};

struct debug_info {
    Dwarf *dwarf;
    uint64_t code_start;
    ARRAY(struct unit) units;
    struct range_index unit_ranges;
    ARRAY(Dwarf_Die) calls; // of the present lookup: the function, then what is inlined into it
    struct {
        struct elf_file *file;
        Elf *elf;
        Dwarf *dwarf;
    } shared;
};

// False if the entry has no code. What the linker discarded is left at or near address 0.
static bool add_ranges(const struct debug_info *info, struct range_index *index, Dwarf_Die *die,
                       uint64_t value) {
    size_t before = index->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start >= info->code_start && start < end)
            ARRAY_PUSH(index, (struct range){.start = start, .end = end, .value = value});
    return index->count > before;
}

static void index_units(struct debug_info *info) {
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (die.addr && add_ranges(info, &info->unit_ranges, &die, info->units.count))
            ARRAY_PUSH(&info->units, (struct unit){.offset = dwarf_dieoffset(&die), .die = die});
    range_index_sort(&info->unit_ranges);
}

// One of the ranges in DEBUG_UNITS_SECTION.
struct listed_range {
    uint64_t start, end, unit, unit_offset;
};

void debug_info_list_units(const struct debug_info *info, struct bytes *section) {
    ARRAY_EACH (range, &info->unit_ranges) {
        struct listed_range listed = {range->start, range->end, range->value,
                                      info->units.items[range->value].offset};
        bytes_put(section, &listed, sizeof listed);
    }
}

// False if there is no such list.
static bool take_listed_units(struct debug_info *info, Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, DEBUG_UNITS_SECTION, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    size_t count = data && data->d_buf ? data->d_size / sizeof(struct listed_range) : 0;
    for (size_t i = 0; i < count; i++) {
        struct listed_range listed;
        memcpy(&listed, (const char *)data->d_buf + i * sizeof listed, sizeof listed);
        if (listed.unit >= count)
            continue;
        ARRAY_EXTEND(&info->units, listed.unit + 1);
        info->units.items[listed.unit].offset = listed.unit_offset;
        ARRAY_PUSH(&info->unit_ranges,
                   (struct range){.start = listed.start, .end = listed.end, .value = listed.unit});
    }
    range_index_sort(&info->unit_ranges);
    return count > 0;
}

static bool may_hold_functions(int tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
           tag == DW_TAG_module || tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static void index_functions(const struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                            int depth) {
    Dwarf_Die die;
    if (depth == DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram &&
            add_ranges(info, &unit->function_ranges, &die, unit->scopes.count))
            ARRAY_PUSH(&unit->scopes, (struct scope){.die = die});
        if (may_hold_functions(tag))
            index_functions(info, unit, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void index_unit(const struct debug_info *info, struct unit *unit) {
    uint8_t type = 0;
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    index_functions(info, unit, type == DW_UT_skeleton && split.addr ? &split : &unit->die, 0);
    range_index_sort(&unit->function_ranges);
    unit->indexed = true;
}

// A block's own ranges may be missing, or leave out some of what it holds.
static void index_calls(const struct debug_info *info, struct unit *unit, struct range_index *calls,
                        Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    if (depth == DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && add_ranges(info, calls, &die, unit->scopes.count))
            ARRAY_PUSH(&unit->scopes, (struct scope){.die = die});
        else if (tag == DW_TAG_lexical_block)
            index_calls(info, unit, calls, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static const struct scope *indexed_scope(const struct debug_info *info, struct unit *unit,
                                         uint64_t number) {
    struct scope scope = unit->scopes.items[number]; // a copy, as indexing moves them
    if (!scope.indexed) {
        index_calls(info, unit, &scope.calls, &scope.die, 0);
        range_index_sort(&scope.calls);
        scope.indexed = true;
        unit->scopes.items[number] = scope;
    }
    return &unit->scopes.items[number];
}

static void find_function_and_calls(struct debug_info *info, struct unit *unit, uint64_t address) {
    if (!unit->indexed)
        index_unit(info, unit);
    info->calls.count = 0;
    for (const struct range *range = range_index_find(&unit->function_ranges, address);
         range && info->calls.count <= DEEPEST_NESTING;) {
        const struct scope *scope = indexed_scope(info, unit, range->value);
        ARRAY_PUSH(&info->calls, scope->die);
        range = range_index_find(&scope->calls, address);
    }
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static void set_name(struct debug_frame *frame, Dwarf_Die *function) {
    frame->name = text_of(function, DW_AT_linkage_name);
    if (!frame->name)
        frame->name = text_of(function, DW_AT_MIPS_linkage_name);
    frame->is_linkage_name = frame->name != NULL;
    if (!frame->name)
        frame->name = text_of(function, DW_AT_name);
}

static struct debug_frame place_of_address(struct unit *unit, uint64_t address) {
    struct debug_frame frame = {.folder = text_of(&unit->die, DW_AT_comp_dir)};
    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame.file = dwarf_linesrc(line, NULL, NULL);
        frame.line = (uint32_t)number;
    }
    return frame;
}

static void move_to_call_site(struct debug_frame *frame, struct unit *unit, Dwarf_Die *call) {
    Dwarf_Word file, line;
    Dwarf_Files *files;
    bool has_file =
        number_of(call, DW_AT_call_file, &file) && dwarf_getsrcfiles(&unit->die, &files, NULL) == 0;
    frame->file = has_file ? dwarf_filesrc(files, file, NULL, NULL) : NULL;
    frame->line = number_of(call, DW_AT_call_line, &line) ? (uint32_t)line : 0;
}

void debug_info_find(struct debug_info *info, uint64_t address, struct debug_frames *frames) {
    const struct range *range = range_index_find(&info->unit_ranges, address);
    if (!range)
        return;
    struct unit *unit = &info->units.items[range->value];
    if (!unit->die.addr && !dwarf_offdie(info->dwarf, unit->offset, &unit->die))
        return;
    struct debug_frame frame = place_of_address(unit, address);
    find_function_and_calls(info, unit, address);
    if (!info->calls.count)
        ARRAY_PUSH(frames, frame);
    for (size_t i = info->calls.count; i-- > 0;) {
        set_name(&frame, &info->calls.items[i]);
        ARRAY_PUSH(frames, frame);
        move_to_call_site(&frame, unit, &info->calls.items[i]);
    }
}

// libdw trusts a section of strings to end with a NUL. The data is our own copy, not a mapping.
static void terminate_strings(Elf *elf, const char *section_name) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, section_name, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (data && data->d_buf && data->d_size)
        ((char *)data->d_buf)[data->d_size - 1] = '\0';
}

// libdw reads and decompresses every section that it knows, unless that seems to be empty.
static Dwarf *begin_dwarf(Elf *elf) {
    static const char *const unused[] = {
        ".debug_loc",      ".debug_loclists", ".debug_macro", ".debug_macinfo",
        ".debug_pubnames", ".debug_aranges",  ".debug_frame",
    };
    for (size_t i = 0; i < COUNT_OF(unused); i++) {
        GElf_Shdr header;
        Elf_Scn *section = elf_section_named(elf, unused[i], &header);
        header.sh_type = SHT_NOBITS;
        if (section)
            gelf_update_shdr(section, &header);
    }
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    terminate_strings(elf, ".debug_str");
    terminate_strings(elf, ".debug_line_str");
    return dwarf;
}

// Left to itself, libdw would look beside the descriptor, which may be that of a copy.
static void open_shared_part(struct debug_info *info, const char *path) {
    const char *name;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &bytes);
    if (size <= 0)
        return;
    struct build_id build_id = build_id_of(bytes, (size_t)size);
    info->shared.file = debug_file_find_shared(path, name, &build_id);
    info->shared.elf = info->shared.file ? elf_file_begin(info->shared.file) : NULL;
    if (info->shared.elf)
        info->shared.dwarf = begin_dwarf(info->shared.elf);
    if (info->shared.dwarf)
        dwarf_setalt(info->dwarf, info->shared.dwarf);
}

struct debug_info *debug_info_open(Elf *elf, const char *path, uint64_t code_start) {
    GElf_Shdr header;
    if (!elf_section_named(elf, ".debug_info", &header) &&
        !elf_section_named(elf, ".zdebug_info", &header))
        return NULL;
    Dwarf *dwarf = begin_dwarf(elf);
    if (!dwarf)
        return NULL;
    struct debug_info *info = memory_zeroed(1, sizeof *info);
    info->dwarf = dwarf;
    info->code_start = code_start;
    open_shared_part(info, path);
    if (!take_listed_units(info, elf))
        index_units(info);
    return info;
}

bool debug_info_is_split(const struct debug_info *info) {
    uint8_t type = 0;
    ARRAY_EACH (unit, &info->units)
        if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
            type == DW_UT_skeleton)
            return true;
    return false;
}

void debug_info_close(struct debug_info *info) {
    if (!info)
        return;
    ARRAY_EACH (unit, &info->units) {
        ARRAY_EACH (scope, &unit->scopes)
            ARRAY_FREE(&scope->calls);
        ARRAY_FREE(&unit->scopes);
        ARRAY_FREE(&unit->function_ranges);
    }
    ARRAY_FREE(&info->units);
    ARRAY_FREE(&info->unit_ranges);
    ARRAY_FREE(&info->calls);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared.dwarf);
    elf_end(info->shared.elf);
    elf_file_close(info->shared.file);
    free(info);
}
