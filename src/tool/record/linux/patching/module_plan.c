#include "record/linux/patching/module_plan.h"

#include "base/memory.h"
#include "patterns/glob.h"
#include "record/linux/patching/allocator_names.h"
#include "record/linux/patching/inlined_jemalloc.h"
#include "record/stacks/modules.h"
#include "symbols/elf/described_elf.h"

#define AS_NAME(name) [WIRE_FORM_##name] = #name,
static const char *const libc_names[WIRE_FORMS] = {WIRE_LIBC_FUNCTIONS(AS_NAME)};
static const char *const helper_names[HELPERS] = {
    "__errno_location", "mmap", "memfd_create", "close", "dlopen", "dlerror", "__libc_dlopen_mode"};

struct planning {
    struct module_plan *plan;
    const struct elf_file *file;
    const char *name;
    const char *known_allocator; // whose texts a stripped program has, or NULL
    struct elf_functions all;
};

static void set_obstacle(char **obstacle, const struct planning *planning, const char *function,
                         const char *why) {
    if (!*obstacle)
        *obstacle = string_format("%s in %s cannot be patched: %s", function, planning->name, why);
}

static void add_function(struct planning *planning, const struct elf_function *function,
                         enum wire_form form, bool is_standard) {
    struct module_plan *plan = planning->plan;
    ARRAY_EACH (known, &plan->functions) {
        if (known->address == function->address) {
            known->is_standard &= is_standard;
            return;
        }
    }
    struct planned_function planned = {function->address, form, .is_standard = is_standard};
    const char *obstacle = displaced_code_find(planning->file, function, &planned.displaced);
    if (!obstacle)
        ARRAY_PUSH(&plan->functions, planned);
    else
        set_obstacle(wire_form_is_locks(form) ? &plan->lock_obstacle : &plan->heap_obstacle,
                     planning, function->name, obstacle);
}

static void add_libc(struct planning *planning) {
    static const char unlocked[] = "select pselect poll ppoll epoll_wait epoll_pwait sigprocmask "
                                   "pthread_sigmask sigsuspend pause raise kill";
    ARRAY_EACH (function, &planning->all)
        if (glob_list_matches(unlocked, function->name))
            ARRAY_PUSH(&planning->plan->unlocked_code,
                       (struct os_range){function->address, function->address + function->size});
    for (enum libc_helper helper = 0; helper < HELPERS; helper++) {
        const struct elf_function *found = elf_functions_find(&planning->all, helper_names[helper]);
        planning->plan->helpers[helper] = found ? found->address : 0;
    }
    for (enum wire_form form = WIRE_FORM_dlclose; form < WIRE_FORMS; form++) {
        const struct elf_function *found = elf_functions_find(&planning->all, libc_names[form]);
        if (found)
            add_function(planning, found, form, true);
    }
}

// An allocator that somebody wrote for one program may be so simple that its callers were compiled
// to rely on which registers it uses.
static void add_allocator(struct planning *planning, bool is_program) {
    struct module_plan *plan = planning->plan;
    struct allocator_names names = allocator_names_find(&planning->all);
    plan->defines_malloc = names.has_standard_ones;
    plan->has_own_names = names.prefixes.count;
    struct inlined_jemalloc inlined =
        is_program ? inlined_jemalloc_find(planning->file, &planning->all, &names)
                   : (struct inlined_jemalloc){0};
    if ((plan->mallctl = inlined.mallctl))
        ARRAY_PUSH(&plan->mapping_code, inlined.code);
    ARRAY_EACH (function, &planning->all) {
        bool is_standard;
        enum wire_form form = allocator_names_form(&names, function, &is_standard);
        if (plan->mallctl && (form != WIRE_FORMS || is_jemallocs_slow_path(function->name)))
            form = WIRE_FORM_INLINED_JEMALLOC;
        if (form == WIRE_FORMS)
            continue;
        if (is_program && !names.prefixes.count && !planning->known_allocator &&
            !function_calls_unknown_code(planning->file, &planning->all, function))
            set_obstacle(&plan->heap_obstacle, planning, function->name,
                         "it is so simple that its callers may rely on how it is compiled");
        add_function(planning, function, form, is_standard);
    }
    for (size_t i = 0; plan->functions.count && is_program && i < planning->all.count; i++) {
        const struct elf_function *function = &planning->all.items[i];
        if (allocator_maps_memory_in(function->name))
            ARRAY_PUSH(&plan->mapping_code,
                       (struct os_range){function->address, function->address + function->size});
    }
    if (plan->defines_malloc && elf_functions_find(&planning->all, "__sanitizer_set_report_path"))
        set_obstacle(&plan->heap_obstacle, planning, "malloc", "it is a sanitizer's");
    allocator_names_free(&names);
}

static const char *allocator_in(Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".rodata", &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    return data && data->d_buf ? allocator_by_texts(data->d_buf, data->d_size) : NULL;
}

// A library's allocator counts only if it is exported: a plugin that has a private one may go away.
static void make_plan(struct planning *planning, const char *path, bool is_program) {
    struct described_elf described =
        is_program ? described_elf_open(planning->file, path)
                   : (struct described_elf){.elf = elf_file_begin(planning->file)};
    if (described.elf && !is_program)
        elf_functions_add(&planning->all, described.elf, SHT_DYNSYM);
    else if (described.elf && !described_elf_add_functions(&described, &planning->all))
        planning->known_allocator = allocator_in(described.elf);
    add_allocator(planning, is_program);
    if (planning->plan->is_libc)
        add_libc(planning);
    if (planning->known_allocator && !planning->plan->functions.count &&
        !planning->plan->heap_obstacle)
        planning->plan->heap_obstacle =
            string_format("%s has %s linked in, and no symbols by which to find it", planning->name,
                          planning->known_allocator);
    ARRAY_FREE(&planning->all);
    described_elf_close(&described);
}

const struct module_plan *module_plan_of(struct module_plans *plans, const struct module *module,
                                         const struct elf_file *file, bool is_program) {
    uint64_t key = map_pair_key(module->number, is_program);
    struct module_plan *plan = map_get_pointer(&plans->by_module, key);
    if (plan)
        return plan;
    plan = memory_zeroed(1, sizeof *plan);
    map_put(&plans->by_module, key, (uintptr_t)plan);
    const char *name = basename(module->path);
    plan->is_libc = glob_list_matches(
        "libc.so.6 libc-2.*.so libpthread.so.0 libpthread-2.*.so libdl.so.2 libdl-2.*.so", name);
    if (module->kind == MODULE_FILE && file->header.e_machine == processor_elf_machine &&
        file->header.e_ident[EI_CLASS] == ELFCLASS64)
        make_plan(&(struct planning){.plan = plan, .file = file, .name = name}, module->path,
                  is_program);
    return plan;
}

void module_plans_free(struct module_plans *plans) {
    MAP_EACH (entry, &plans->by_module) {
        struct module_plan *plan = (void *)(uintptr_t)entry->value;
        ARRAY_FREE(&plan->functions);
        ARRAY_FREE(&plan->mapping_code);
        ARRAY_FREE(&plan->unlocked_code);
        free(plan->heap_obstacle);
        free(plan->lock_obstacle);
        free(plan);
    }
    map_free(&plans->by_module);
}
