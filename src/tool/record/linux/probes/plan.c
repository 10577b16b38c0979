#include "record/linux/probes/planning.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "patterns/glob.h"
#include "record/stacks/modules.h"

// The hooks run on these.
static const char unprobed_modules[] =
    "libc.so.* libc-2.* ld-linux* ld-2.* libpthread* libdl.* libdl-* "
    "libgcc_s.* libunwind* lib?san.so* lib??san.so*";

void planning_visit_code(const struct planning *planning,
                         void (*visit)(void *context, const GElf_Phdr *segment,
                                       const uint8_t *code),
                         void *context) {
    const struct elf_file *file = planning->module->file;
    ARRAY_EACH (segment, &file->segments) {
        uint8_t *code = segment->p_type == PT_LOAD && segment->p_flags & PF_X
                            ? elf_file_read(file, segment->p_offset, segment->p_filesz)
                            : NULL;
        if (code)
            visit(context, segment, code);
        free(code);
    }
}

// The symbol of an IFUNC is that of the code which picks one of several functions.
static void see_unprobed(const struct planning *planning, bool all) {
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf *elf = planning->described.elf;
    Elf_Data *symbols = elf_section_of_type(elf, SHT_DYNSYM, &header);
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++)
        if ((GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC ||
             (all && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)) &&
            symbol.st_shndx != SHN_UNDEF && elf_strptr(elf, header.sh_link, symbol.st_name))
            probe_names_see_unprobed(&planning->planner->names,
                                     elf_strptr(elf, header.sh_link, symbol.st_name),
                                     planning->name);
}

// A function comes before a mark at its very start.
static int compare_probes(const void *first, const void *second) {
    const struct planned_probe *a = first, *b = second;
    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(!!a->mark, !!b->mark);
}

static void make_plan(struct planning *planning) {
    struct probe_names *names = &planning->planner->names;
    bool is_unprobed = glob_list_matches(unprobed_modules, planning->name);
    probe_names_see_module(names, planning->name);
    see_unprobed(planning, is_unprobed);
    if (!is_unprobed && probe_names_ask_for(names, false))
        function_plan_add(planning);
    if (probe_names_ask_for(names, true))
        mark_plan_add(planning, is_unprobed ? "weft's hooks run on its module" : NULL);
    ARRAY_SORT(&planning->all, compare_probes);
}

struct probe_plan *probe_plan_of(struct probe_planner *planner, const struct image_module *module) {
    struct probe_plan *plan = map_get_pointer(&planner->plans, module->module->number);
    if (plan)
        return plan;
    plan = memory_zeroed(1, sizeof *plan);
    map_put(&planner->plans, module->module->number, (uintptr_t)plan);
    plan->module_name = interner_keep(&planner->names.texts, basename(module->module->path));
    struct planning planning = {planner, module, .name = plan->module_name};
    const GElf_Ehdr *header = &module->file->header;
    if (module->module->kind == MODULE_FILE && header->e_machine == processor_elf_machine &&
        header->e_ident[EI_CLASS] == ELFCLASS64)
        planning.described = described_elf_open(module->file, module->module->path);
    if (planning.described.elf)
        make_plan(&planning);
    ARRAY_EACH (probe, &planning.all)
        ARRAY_PUSH(probe->obstacle ? &plan->unpatched : &plan->patched, *probe);
    plan->lacks_signatures = planning.lacks_signatures;
    ARRAY_FREE(&planning.all);
    described_elf_close(&planning.described);
    return plan;
}

static void free_probes(struct planned_probes *probes) {
    ARRAY_EACH (probe, probes)
        free(probe->mark);
    ARRAY_FREE(probes);
}

void probe_planner_free(struct probe_planner *planner) {
    MAP_EACH (entry, &planner->plans) {
        struct probe_plan *plan = (void *)(uintptr_t)entry->value;
        free_probes(&plan->patched);
        free_probes(&plan->unpatched);
        free(plan);
    }
    map_free(&planner->plans);
    map_free(&planner->inlining_numbers);
    ARRAY_FREE(&planner->inlinings);
    interner_free(&planner->names.texts);
}
