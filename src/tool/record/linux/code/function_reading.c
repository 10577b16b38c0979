// Reads a function's code from its module, and finds the source of each instruction.
#include "base/memory.h"
#include "base/numbers.h"
#include "plt.h"
#include "record/linux/code/code_reader.h"
#include "record/linux/stacks/elf_code.h"
#include "record/linux/stacks/held_elf.h"
#include "record/stacks/hot_code.h"
#include "symbols/demangling.h"
#include "symbols/linux/elf_symbolizer.h"

#include <xxhash.h>

struct reading {
    struct function_code *code;
    struct symbolizer *symbolizer; // or NULL
    const struct elf_file *file;   // or NULL
    struct map frames_by_hash, slots;
};

static uint32_t frame_number(struct reading *reading, uint32_t caller, uint32_t call_line,
                             const struct source_frame *source) {
    struct function_code *code = reading->code;
    struct code_frame frame = {
        caller, call_line, interner_keep(&code->strings, source->function ? source->function : ""),
        interner_keep(&code->strings, source->file)};
    uint64_t hash = XXH3_64bits(&frame, sizeof frame);
    if (!map_get(&reading->frames_by_hash, hash)) {
        ARRAY_PUSH(&code->frames, frame);
        map_put(&reading->frames_by_hash, hash, code->frames.count);
    }
    return (uint32_t)map_get(&reading->frames_by_hash, hash);
}

static void add_line(struct reading *reading, uint32_t offset) {
    struct function_code *code = reading->code;
    size_t count;
    const struct source_frame *frames =
        symbolizer_find(reading->symbolizer, code->start + offset, &count);
    struct code_line line = {.offset = offset};
    for (bool is_known = count > 1 || frames->line; count-- && is_known;
         line.line = frames[count].line)
        line.frame = frame_number(reading, line.frame, line.line, &frames[count]);
    struct code_line last = code->lines.count ? *ARRAY_LAST(&code->lines) : (struct code_line){0};
    if (last.frame != line.frame || last.line != line.line)
        ARRAY_PUSH(&code->lines, line);
}

// Takes over `name`, which may be NULL.
static void add_name(struct reading *reading, uint64_t address, char *name) {
    if (name && *name)
        ARRAY_PUSH(&reading->code->names,
                   (struct code_name){address, interner_keep(&reading->code->strings, name)});
    free(name);
}

static char *function_at(struct reading *reading, uint64_t address) {
    size_t count;
    const struct source_frame *frames = symbolizer_find(reading->symbolizer, address, &count);
    return frames[count - 1].function ? string_copy(frames[count - 1].function) : NULL;
}

static char *name_of_relocation(struct reading *reading, Elf *elf, const GElf_Shdr *section,
                                const GElf_Rela *entry) {
    Elf_Scn *symbols = elf_getscn(elf, section->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!GELF_R_SYM(entry->r_info))
        return function_at(reading, (uint64_t)entry->r_addend);
    const char *name =
        gelf_getshdr(symbols, &header) &&
                gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry->r_info), &symbol)
            ? elf_strptr(elf, header.sh_link, symbol.st_name)
            : NULL;
    return name ? symbol_demangled(name) : NULL;
}

// Rust, and C built with -fno-plt, call through the GOT.
static void name_slots(struct reading *reading) {
    Elf *elf = reading->file && reading->slots.count ? elf_file_begin(reading->file) : NULL;
    GElf_Shdr header;
    GElf_Rela entry;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
                             ? elf_getdata(section, NULL)
                             : NULL;
        for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
            if (map_remove(&reading->slots, entry.r_offset))
                add_name(reading, entry.r_offset,
                         name_of_relocation(reading, elf, &header, &entry));
    }
    elf_end(elf);
}

static int compare_names(const void *first, const void *second) {
    return COMPARE(((const struct code_name *)first)->address,
                   ((const struct code_name *)second)->address);
}

static void describe(struct reading reading) {
    struct function_code *code = reading.code;
    struct instructions all =
        reading.symbolizer ? disassemble(code, SYNTAX_INTEL) : (struct instructions){0};
    struct map named = {0};
    ARRAY_EACH (instruction, &all) {
        add_line(&reading, instruction->offset);
        uint64_t address = instruction->target ? instruction->target : instruction->data;
        bool is_within =
            address - code->start < code->bytes.count && instruction->flow != FLOW_CALL;
        if (!address || is_within || map_get(&named, address))
            continue;
        map_put(&named, address, true);
        char *name = instruction->target ? function_at(&reading, address)
                                         : symbolizer_name_variable(reading.symbolizer, address);
        if (!name && !instruction->target && instruction->flow != FLOW_ON)
            map_put(&reading.slots, address, true);
        add_name(&reading, address, name);
    }
    name_slots(&reading);
    ARRAY_SORT(&code->names, compare_names);
    ARRAY_FREE(&all);
    map_free(&named);
    map_free(&reading.slots);
    map_free(&reading.frames_by_hash);
}

static uint32_t machine_of(unsigned elf_machine) {
    return elf_machine == EM_X86_64    ? MACHINE_X86_64
           : elf_machine == EM_AARCH64 ? MACHINE_AARCH64
                                       : 0;
}

static bool find_in_file(const struct module_code *tables, const struct symbolizer *symbolizer,
                         uint64_t offset, uint64_t *start, uint64_t *size) {
    struct unwind_function function;
    if (!unwind_table_find(&tables->table, offset, &function))
        return symbolizer && symbolizer_find_range(symbolizer, offset, start, size);
    *start = function.start;
    *size = function.size;
    return true;
}

static bool read_from_file(struct reading reading, const struct module_code *tables,
                           uint64_t offset) {
    struct function_code *code = reading.code;
    uint64_t size;
    code->machine = machine_of(reading.file->header.e_machine);
    if (!code->machine || !find_in_file(tables, reading.symbolizer, offset, &code->start, &size) ||
        size > LARGEST_FUNCTION_CODE ||
        !(code->bytes.items = elf_file_read_loaded(reading.file, code->start, size)))
        return false;
    code->bytes.count = code->bytes.capacity = size;
    describe(reading);
    return elf_file_is_intact(reading.file);
}

bool module_find_function(struct module *module, uint64_t offset, uint64_t *start, uint64_t *size) {
    if (module->generated)
        return generated_code_function(module->generated, offset, start, size) != NULL;
    return module_file(module) &&
           find_in_file(module_code(module), module_symbolizer(module), offset, start, size);
}

bool module_read_function(struct module *module, uint64_t offset, struct function_code *code) {
    struct reading reading = {.code = code, .symbolizer = module_symbolizer(module)};
    if (!module->generated) {
        reading.file = held_elf_safest((const struct held_elf *)module_file(module));
        return read_from_file(reading, module_code(module), offset);
    }
    uint64_t size;
    const void *bytes = generated_code_function(module->generated, offset, &code->start, &size);
    if (!bytes)
        return false;
    code->machine = machine_of(ARCH_ELF_MACHINE);
    bytes_put(&code->bytes, bytes, size);
    describe(reading);
    return true;
}

static bool load(const struct trace_module *module, uint64_t offset, struct function_code *code) {
    struct elf_file *file = *module->path == '/' ? elf_file_open(module->path) : NULL;
    bool is_read = file && (*module->build_id ? strcmp(module->build_id, file->build_id.text) == 0
                                              : *module->fingerprint &&
                                                    strcmp(module->fingerprint,
                                                           elf_file_fingerprint(file).text) == 0);
    if (is_read) {
        struct module_code tables = {0};
        struct reading reading = {
            .code = code, .symbolizer = symbolizer_open_elf(file, module->path), .file = file};
        module_code_read_elf(&tables, file, module->path);
        if (!(is_read = read_from_file(reading, &tables, offset)))
            function_code_free(code);
        symbolizer_close(reading.symbolizer);
        module_code_free(&tables);
    }
    elf_file_close(file);
    return is_read;
}

const struct code_reader local_code_reader = {disassemble, load};
