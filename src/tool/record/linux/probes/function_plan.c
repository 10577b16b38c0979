#include "record/linux/probes/planning.h"

#include "base/numbers.h"
#include "os/host.h"
#include "patterns/glob.h"
#include "record/linux/probes/frames.h"
#include "record/stacks/modules.h"
#include "symbols/elf/dwarf_functions.h"

// They are no calls, return twice or on another stack, or go by their return address.
static const char untouched[] =
    "_start _init _fini *setjmp* vfork *getcontext *setcontext *swapcontext *_fcontext _Unwind_* unw_* __unw_* "
    "uw_* _ZN9libunwind* __cxa_throw __cxa_rethrow __cxa_begin_catch __morestack* __x86_* __llvm_retpoline* "
    "__rust_probestack __cyg_profile_* mcount __fentry__ OUTLINED_FUNCTION_*";

// Code that is entered by a jump has a frame already.
static bool is_called_as_usual(Dwarf_CFI *frames, const struct elf_function *function) {
    return !glob_list_matches(untouched, function->name) &&
           has_no_frame_at(frames, function->address);
}

static const char *obstacle_of(const struct planning *planning, const struct elf_function *function,
                               struct displaced_code *displaced) {
    const char *obstacle = displaced_code_find(planning->module->file, function, displaced);
    return obstacle                  ? obstacle
           : displaced->is_reentered ? "it loops back to its first instruction"
           : displaced_code_takes_return_address(displaced) ? "it goes by its return address"
                                                            : NULL;
}

// Clones that stand for the whole function go by its name, but may take other arguments.
static struct planned_probe probe_of(struct probe_planner *planner,
                                     const struct elf_function *function,
                                     struct probe_verdict verdict) {
    const char *name = function->name;
    bool is_part = strstr(name, ".part."),
         is_clone = strstr(name, ".isra.") || strstr(name, ".constprop.");
    size_t length = is_clone && !is_part ? strcspn(name, ".") : strlen(name);
    struct interner *texts = &planner->names.texts;
    return (struct planned_probe){.address = function->address,
                                  .size = function->size,
                                  .start = function->address,
                                  .is_local = function->is_local,
                                  .symbol = interner_text(texts, interner_add(texts, name, length)),
                                  .signature = is_part || is_clone ? "" : verdict.signature,
                                  .frame_name = is_part ? NULL : verdict.frame_name};
}

static int compare_functions(const void *first, const void *second) {
    const struct elf_function *a = first, *b = second;
    return a->address != b->address     ? COMPARE(a->address, b->address)
           : a->is_local != b->is_local ? COMPARE(a->is_local, b->is_local)
                                        : strcmp(a->name, b->name);
}

static bool has_dynamic_symbol_with(Elf *elf, const char *text) {
    GElf_Shdr header;
    Elf_Data *names = elf_getdata(elf_section_named(elf, ".dynstr", &header), NULL);
    return names && names->d_buf && memmem(names->d_buf, names->d_size, text, strlen(text));
}

static bool is_go(Elf *elf) {
    return elf_section_named(elf, ".go.buildinfo", &(GElf_Shdr){0});
}

// Such a runtime looks up return addresses, and would not know a landing's. V8 calls the functions
// of modules that use it straight from its own code.
static bool has_runtime_that_walks_stacks(Elf *elf, const struct elf_functions *all) {
    static const char *const signs[] = {
        "Builtins_JSEntry",      "JNI_CreateJavaVM", "caml_start_program", "hs_init",
        "Dart_Initialize",       "mono_jit_init",    "coreclr_initialize", "JS_ShutDown",
        "JSGlobalContextCreate", "call_into_lisp"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (elf_functions_find(all, signs[i]))
            return true;
    return is_go(elf) || has_dynamic_symbol_with(elf, "_ZN2v8");
}

static const char *refusal_of(Elf *elf, const struct elf_functions *all) {
    return has_runtime_that_walks_stacks(elf, all)
               ? "its module has a language runtime that would not know its own stacks"
           : elf_functions_find(all, "__sanitizer_set_report_path")
               ? "its program has a sanitizer linked in"
               : NULL;
}

// A uprobe costs too much for all that a wildcard may match. It knows a call by the stack pointer,
// and Go moves its stacks.
static void add_functions(struct planning *planning, struct elf_functions *all) {
    struct probe_planner *planner = planning->planner;
    Elf *elf = planning->described.elf;
    const char *refusal = refusal_of(elf, all);
    bool moves_stacks = is_go(elf);
    Dwarf_CFI *frames = dwarf_getcfi_elf(elf);
    uint64_t last_address = 0;
    ARRAY_SORT(all, compare_functions);
    ARRAY_EACH (function, all) {
        if (glob_list_matches("*.cold *.cold.*", function->name))
            continue;
        struct probe_verdict verdict =
            probe_names_judge(&planner->names, function->name, planning->name);
        if (!verdict.is_wanted || function->address == last_address ||
            module_code_is_wefts(module_code(planning->module->module), function->address))
            continue;
        last_address = function->address;
        struct planned_probe probe = probe_of(planner, function, verdict);
        bool is_usual = is_called_as_usual(frames, function);
        probe.may_have_uprobe = verdict.is_named && is_usual && !moves_stacks;
        probe.obstacle = refusal     ? refusal
                         : !is_usual ? "it does not keep to the rules of calls and returns"
                                     : obstacle_of(planning, function, &probe.displaced);
        ARRAY_PUSH(&planning->all, probe);
    }
    dwarf_cfi_end(frames);
}

// As a function's cold part does, or one that shares another's body.
static void see_branch(void *context, uint64_t from, uint64_t to) {
    struct planned_probe *probe = probe_from(context, to);
    if (probe && to - probe->address - 1 < probe->displaced.length && !probe->obstacle &&
        from - probe->address >= probe->size &&
        displaced_code_is_entered_at(&probe->displaced, to - probe->address))
        probe->obstacle = "other code may jump into its first instructions";
}

static void see_branches(void *probes, const GElf_Phdr *segment, const uint8_t *code) {
    far_branches_visit(code, segment->p_filesz, segment->p_vaddr, see_branch, probes);
}

struct reading {
    struct planning *planning;
    struct map verdicts; // of inlined functions, by the address of their names
};

static bool wants_signature(void *context, uint64_t address, bool *is_local) {
    const struct planned_probe *probe =
        probe_from(&((struct reading *)context)->planning->all, address);
    *is_local = probe && probe->is_local;
    return probe && probe->address == address && !probe->signature;
}

static void take_signature(void *context, uint64_t address, const char *signature) {
    struct planning *planning = ((struct reading *)context)->planning;
    probe_from(&planning->all, address)->signature =
        interner_keep(&planning->planner->names.texts, signature);
}

static void take_inlining(void *context, const char *function, const char *caller) {
    enum { IS_UNWANTED = 1 };
    struct reading *reading = context;
    const struct planning *planning = reading->planning;
    struct probe_planner *planner = planning->planner;
    if (!map_get(&reading->verdicts, (uintptr_t)function))
        map_put(&reading->verdicts, (uintptr_t)function,
                probe_names_judge(&planner->names, function, planning->name).is_wanted
                    ? (uintptr_t)probe_names_shown(&planner->names, function)
                    : IS_UNWANTED);
    uint64_t shown = map_get(&reading->verdicts, (uintptr_t)function);
    uint64_t known = map_get(&planner->inlining_numbers, shown);
    if (shown == IS_UNWANTED || known > MOST_CALLERS)
        return;
    struct inlining remark = {(const char *)shown, probe_names_shown(&planner->names, caller)};
    for (size_t i = planner->inlinings.count;
         i-- && planner->inlinings.count - i <= MOST_NAMED * MOST_CALLERS;)
        if (memcmp(&planner->inlinings.items[i], &remark, sizeof remark) == 0)
            return;
    map_put(&planner->inlining_numbers, shown, known + 1);
    ARRAY_PUSH(&planner->inlinings, remark);
}

void function_plan_add(struct planning *planning) {
    struct probe_names *names = &planning->planner->names;
    struct elf_functions all = {0};
    if (!described_elf_add_functions(&planning->described, &all))
        names->has_stripped_program |= planning->module->is_program;
    add_functions(planning, &all);
    ARRAY_FREE(&all);
    if (planning->all.count)
        planning_visit_code(planning, see_branches, &planning->all);
    struct reading reading = {.planning = planning};
    struct function_visitor visitor = {wants_signature, take_signature, take_inlining,
                                       argument_register, &reading};
    if (planning->all.count || planning->module->is_program ||
        probe_names_mention(names, planning->name))
        planning->lacks_signatures =
            !dwarf_functions_walk(described_elf_dwarf(&planning->described), &visitor);
    map_free(&reading.verdicts);
}
