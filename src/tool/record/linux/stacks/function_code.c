// Reads a function's code from an ELF file, or from a JIT's dump.
#include "base/memory.h"
#include "base/numbers.h"
#include "plt.h"
#include "record/code/code_reader.h"
#include "record/code/describing.h"
#include "record/linux/stacks/elf_code.h"
#include "record/linux/stacks/held_elf.h"
#include "record/stacks/hot_code.h"
#include "symbols/demangling.h"
#include "symbols/elf/elf_symbolizer.h"

static char *name_of_relocation(struct reading *reading, Elf *elf, const GElf_Shdr *section,
                                const GElf_Rela *entry) {
    Elf_Scn *symbols = elf_getscn(elf, section->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!GELF_R_SYM(entry->r_info))
        return reading_function_at(reading, (uint64_t)entry->r_addend);
    const char *name =
        gelf_getshdr(symbols, &header) &&
                gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry->r_info), &symbol)
            ? elf_strptr(elf, header.sh_link, symbol.st_name)
            : NULL;
    return name ? symbol_demangled(name) : NULL;
}

// Rust, and C built with -fno-plt, call through the GOT.
static void name_slots(struct reading *reading, const void *file) {
    Elf *elf = elf_file_begin(file);
    GElf_Shdr header;
    GElf_Rela entry;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
                             ? elf_getdata(section, NULL)
                             : NULL;
        for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
            if (map_remove(&reading->slots, entry.r_offset))
                reading_add_name(reading, entry.r_offset,
                                 name_of_relocation(reading, elf, &header, &entry));
    }
    elf_end(elf);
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

static bool read_from_file(const struct elf_file *file, const struct module_code *tables,
                           struct symbolizer *symbolizer, uint64_t offset,
                           struct function_code *code) {
    uint64_t size;
    code->machine = machine_of(file->header.e_machine);
    if (!code->machine || !find_in_file(tables, symbolizer, offset, &code->start, &size) ||
        size > LARGEST_FUNCTION_CODE ||
        !(code->bytes.items = elf_file_read_loaded(file, code->start, size)))
        return false;
    code->bytes.count = code->bytes.capacity = size;
    function_code_describe(code, symbolizer, name_slots, file);
    return elf_file_is_intact(file);
}

bool module_find_function(struct module *module, uint64_t offset, uint64_t *start, uint64_t *size) {
    if (module->generated)
        return generated_code_function(module->generated, offset, start, size) != NULL;
    return module_file(module) &&
           find_in_file(module_code(module), module_symbolizer(module), offset, start, size);
}

bool module_read_function(struct module *module, uint64_t offset, struct function_code *code) {
    struct symbolizer *symbolizer = module_symbolizer(module);
    if (!module->generated)
        return read_from_file(held_elf_safest((const struct held_elf *)module_file(module)),
                              module_code(module), symbolizer, offset, code);
    uint64_t size;
    const void *bytes = generated_code_function(module->generated, offset, &code->start, &size);
    if (!bytes)
        return false;
    code->machine = machine_of(ARCH_ELF_MACHINE);
    bytes_put(&code->bytes, bytes, size);
    function_code_describe(code, symbolizer, NULL, NULL);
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
        struct symbolizer *symbolizer = symbolizer_open_elf(file, module->path);
        module_code_read_elf(&tables, file, module->path);
        if (!(is_read = read_from_file(file, &tables, symbolizer, offset, code)))
            function_code_free(code);
        symbolizer_close(symbolizer);
        module_code_free(&tables);
    }
    elf_file_close(file);
    return is_read;
}

const struct code_reader local_code_reader = {disassemble, load};
