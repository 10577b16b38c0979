#include "record/linux/patching/probe_plan.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "os/host.h"
#include "patterns/glob.h"
#include "record/stacks/modules.h"
#include "symbols/linux/debug_file.h"
#include "symbols/linux/dwarf_functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

// A process waits for its plan.
enum { DEBUG_INFORMATION_MS = 3000, MOST_NAMED = 10, MOST_CALLERS = 3 };

// The hooks run on these.
static const char unprobed_modules[] =
    "libc.so.* libc-2.* ld-linux* ld-2.* libpthread* libdl.* libdl-* "
    "libgcc_s.* libunwind* lib?san.so* lib??san.so*";
// They are no calls, return twice or on another stack, or go by their return address.
static const char untouched[] =
    "_start _init _fini *setjmp* vfork *getcontext *setcontext *swapcontext *_fcontext _Unwind_* unw_* __unw_* "
    "uw_* _ZN9libunwind* __cxa_throw __cxa_rethrow __cxa_begin_catch __morestack* __x86_* __llvm_retpoline* "
    "__rust_probestack __cyg_profile_* mcount __fentry__";

struct planning {
    struct probe_planner *planner;
    struct probe_plan *plan;
    const struct image_module *module;
    const char *name;
    struct map verdicts; // of inlined functions, by the address of their names
};

static void add_obstacle(struct probe_planner *planner, const char *symbol, const char *why) {
    ARRAY_PUSH(&planner->obstacles,
               (struct probe_remark){probe_names_shown(&planner->names, symbol), why});
}

// Code that is entered by a jump has a frame already.
static bool starts_without_frame(Dwarf_CFI *frames, uint64_t address) {
    Dwarf_Frame *frame;
    Dwarf_Op *operations;
    size_t count;
    if (!frames || dwarf_cfi_addrframe(frames, address, &frame) != 0)
        return true;
    bool does = dwarf_frame_cfa(frame, &operations, &count) == 0 && count == 1 &&
                operations->atom == DW_OP_bregx && operations->number2 <= sizeof(uint64_t);
    free(frame);
    return does;
}

static const char *obstacle_of(const struct planning *planning, Dwarf_CFI *frames,
                               const struct elf_function *function,
                               struct displaced_code *displaced) {
    if (glob_list_matches(untouched, function->name) ||
        !starts_without_frame(frames, function->address))
        return "it is not called and left as other functions are";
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

static void add_functions(struct planning *planning, struct elf_functions *all, Elf *elf,
                          const char *refusal) {
    struct probe_planner *planner = planning->planner;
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
        const char *obstacle =
            refusal ? refusal : obstacle_of(planning, frames, function, &probe.displaced);
        if (obstacle)
            add_obstacle(planner, function->name, obstacle);
        else
            ARRAY_PUSH(planning->plan, probe);
    }
    dwarf_cfi_end(frames);
}

// The last that starts at or before the address, or NULL.
static struct planned_probe *probe_from(const struct probe_plan *plan, uint64_t address) {
    size_t next = PARTITION_POINT(i, 0, plan->count, plan->items[i].address <= address);
    return next ? &plan->items[next - 1] : NULL;
}

static void see_branch(void *context, uint64_t from, uint64_t to) {
    struct planning *planning = context;
    struct planned_probe *probe = probe_from(planning->plan, to);
    if (probe && to > probe->address && to < probe->address + probe->displaced.length &&
        from - probe->address >= probe->size) {
        add_obstacle(planning->planner, probe->symbol,
                     "other code may jump into its first instructions");
        probe->displaced.length = 0;
    }
}

// As a function's cold part does, or one that shares another's body.
static void drop_those_entered_elsewhere(struct planning *planning) {
    struct probe_plan *plan = planning->plan;
    const struct elf_file *file = planning->module->file;
    ARRAY_EACH (segment, &file->segments) {
        uint8_t *code = plan->count && segment->p_type == PT_LOAD && segment->p_flags & PF_X
                            ? elf_file_read(file, segment->p_offset, segment->p_filesz)
                            : NULL;
        if (code)
            far_branches_visit(code, segment->p_filesz, segment->p_vaddr, see_branch, planning);
        free(code);
    }
    size_t kept = 0;
    ARRAY_EACH (probe, plan)
        if (probe->displaced.length)
            plan->items[kept++] = *probe;
    plan->count = kept;
}

static bool wants_signature(void *context, uint64_t address, bool *is_local) {
    const struct planned_probe *probe = probe_from(((struct planning *)context)->plan, address);
    *is_local = probe && probe->is_local;
    return probe && probe->address == address && !probe->signature;
}

static void take_signature(void *context, uint64_t address, const char *signature) {
    struct planning *planning = context;
    probe_from(planning->plan, address)->signature =
        interner_keep(&planning->planner->names.texts, signature);
}

static void take_inlining(void *context, const char *function, const char *caller) {
    enum { IS_UNWANTED = 1 };
    struct planning *planning = context;
    struct probe_planner *planner = planning->planner;
    if (!map_get(&planning->verdicts, (uintptr_t)function))
        map_put(&planning->verdicts, (uintptr_t)function,
                probe_names_judge(&planner->names, function, planning->name).is_wanted
                    ? (uintptr_t)probe_names_shown(&planner->names, function)
                    : IS_UNWANTED);
    uint64_t shown = map_get(&planning->verdicts, (uintptr_t)function);
    uint64_t known = map_get(&planner->inlining_numbers, shown);
    if (shown == IS_UNWANTED || known > MOST_CALLERS)
        return;
    struct probe_remark remark = {(const char *)shown, probe_names_shown(&planner->names, caller)};
    for (size_t i = planner->inlinings.count;
         i-- && planner->inlinings.count - i <= MOST_NAMED * MOST_CALLERS;)
        if (memcmp(&planner->inlinings.items[i], &remark, sizeof remark) == 0)
            return;
    map_put(&planner->inlining_numbers, shown, known + 1);
    ARRAY_PUSH(&planner->inlinings, remark);
}

static bool has_dynamic_symbol_with(Elf *elf, const char *text) {
    GElf_Shdr header;
    Elf_Data *names = elf_getdata(elf_section_named(elf, ".dynstr", &header), NULL);
    return names && names->d_buf && memmem(names->d_buf, names->d_size, text, strlen(text));
}

// Such a runtime looks up return addresses, and would not know a landing's. V8 calls the functions
// of modules that use it straight from its own code.
static bool has_runtime_that_walks_stacks(Elf *elf, const struct elf_functions *all) {
    static const char *const signs[] = {
        "Builtins_JSEntry",      "JNI_CreateJavaVM", "caml_start_program", "hs_init",
        "Dart_Initialize",       "mono_jit_init",    "coreclr_initialize", "JS_ShutDown",
        "JSGlobalContextCreate", "call_into_lisp"};
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (elf_functions_find(all, signs[i]))
            return true;
    return elf_section_named(elf, ".go.buildinfo", &header) ||
           has_dynamic_symbol_with(elf, "_ZN2v8");
}

static const char *refusal_of(Elf *elf, const struct elf_functions *all) {
    return has_runtime_that_walks_stacks(elf, all)
               ? "its module has a language runtime that would not know its own stacks"
           : elf_functions_find(all, "__sanitizer_set_report_path")
               ? "its program has a sanitizer linked in"
               : NULL;
}

static void plan_with_symbols(struct planning *planning, Elf *elf) {
    const struct image_module *module = planning->module;
    char *debug_path = NULL;
    struct elf_file *debug_file =
        debug_file_find(module->file, elf, module->module->path, &debug_path);
    Elf *debug = debug_file ? elf_file_begin(debug_file) : NULL;
    struct elf_functions all = {0};
    if (!elf_functions_add(&all, elf, SHT_SYMTAB) &&
        !(debug && elf_functions_add(&all, debug, SHT_SYMTAB))) {
        elf_functions_add(&all, elf, SHT_DYNSYM);
        planning->planner->names.has_stripped_program |= module->is_program;
    }
    add_functions(planning, &all, elf, refusal_of(elf, &all));
    drop_those_entered_elsewhere(planning);
    struct function_visitor visitor = {wants_signature, take_signature, take_inlining,
                                       argument_register, planning};
    if ((planning->plan->count || module->is_program ||
         probe_names_mention(&planning->planner->names, planning->name)) &&
        !dwarf_functions_walk(debug ? debug : elf, &visitor,
                              os_clock_ns() + DEBUG_INFORMATION_MS * NS_PER_MS))
        add_obstacle(
            planning->planner, planning->name,
            "there was no time to read all its debug information, so some arguments are left out");
    ARRAY_FREE(&all);
    elf_end(debug);
    elf_file_close(debug_file);
    free(debug_path);
}

static void see_unprobed(const struct planning *planning, Elf *elf) {
    struct elf_functions all = {0};
    elf_functions_add(&all, elf, SHT_DYNSYM);
    ARRAY_EACH (function, &all)
        probe_names_see_unprobed(&planning->planner->names, function->name, planning->name);
    ARRAY_FREE(&all);
}

struct probe_plan *probe_plan_of(struct probe_planner *planner, const struct image_module *module) {
    struct probe_plan *plan = map_get_pointer(&planner->plans, module->module->number);
    if (plan)
        return plan;
    plan = memory_zeroed(1, sizeof *plan);
    map_put(&planner->plans, module->module->number, (uintptr_t)plan);
    struct planning planning = {planner, plan, module, basename(module->module->path), {0}};
    Elf *elf = module->module->kind == MODULE_FILE ? elf_file_begin(module->file) : NULL;
    if (elf && glob_list_matches(unprobed_modules, planning.name))
        see_unprobed(&planning, elf);
    else if (elf)
        plan_with_symbols(&planning, elf);
    elf_end(elf);
    map_free(&planning.verdicts);
    plan->module_name = interner_keep(&planner->names.texts, planning.name);
    return plan;
}

static void say_and_free(void (*say)(void *context, const char *line), void *context, char *line) {
    say(context, line);
    free(line);
}

static void explain_inlining(const struct probe_planner *planner, const struct probe_remark *first,
                             void (*say)(void *context, const char *line), void *context) {
    struct bytes callers = {0};
    size_t count = 0;
    ARRAY_EACH (remark, &planner->inlinings) {
        if (remark->function != first->function)
            continue;
        if (remark < first)
            return;
        bytes_put_text(&callers, count == MOST_CALLERS ? " and others" : count ? ", " : "");
        bytes_put_text(&callers, count++ == MOST_CALLERS ? "" : remark->text);
    }
    say_and_free(say, context,
                 string_format("%.200s was inlined into %.*s, where its calls are not seen",
                               first->function, (int)min_u64(callers.count, 600),
                               (const char *)callers.items));
    ARRAY_FREE(&callers);
}

void probe_planner_explain(const struct probe_planner *planner,
                           void (*say)(void *context, const char *line), void *context) {
    probe_names_explain(&planner->names, say, context);
    size_t left_out = planner->obstacles.count, probed = 0;
    MAP_EACH (entry, &planner->plans) {
        const struct probe_plan *plan = (void *)(uintptr_t)entry->value;
        probed += plan->is_carried_out ? plan->count : 0;
        if (plan->count && !plan->is_carried_out)
            say_and_free(say, context,
                         string_format("%.200s did not get its %s probes; weft report says why",
                                       plan->module_name, format_count(plan->count).text));
    }
    for (size_t i = 0; i < min_u64(left_out, MOST_NAMED); i++)
        say_and_free(say, context,
                     string_format("no probe in %.200s: %s", planner->obstacles.items[i].function,
                                   planner->obstacles.items[i].text));
    if (left_out > MOST_NAMED)
        say_and_free(say, context,
                     string_format("%s functions have probes, and %s cannot; name one to learn why",
                                   format_count(probed).text, format_count(left_out).text));
    if (planner->inlining_numbers.count > MOST_NAMED)
        say_and_free(
            say, context,
            string_format(
                "%s of the functions were inlined in some places, where their calls are not seen",
                format_count(planner->inlining_numbers.count).text));
    else
        ARRAY_EACH (remark, &planner->inlinings)
            explain_inlining(planner, remark, say, context);
}

void probe_planner_free(struct probe_planner *planner) {
    MAP_EACH (entry, &planner->plans) {
        struct probe_plan *plan = (void *)(uintptr_t)entry->value;
        ARRAY_FREE(plan);
        free(plan);
    }
    map_free(&planner->plans);
    map_free(&planner->inlining_numbers);
    ARRAY_FREE(&planner->obstacles);
    ARRAY_FREE(&planner->inlinings);
    interner_free(&planner->names.texts);
}
