#include "record/linux/probes/planning.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/linux/probes/mark_values.h"
#include "record/stacks/modules.h"
#include "symbols/elf/usdt_notes.h"

static const struct ending {
    const char *start, *done;
    enum wire_mark_step step;
} endings[] = {{"start", "done", WIRE_MARK_START},
               {"start", "end", WIRE_MARK_START},
               {"begin", "end", WIRE_MARK_START},
               {"entry", "return", WIRE_MARK_NESTING_START}};

// The length of the name without that last word, or -1.
static int length_without(const char *name, const char *word) {
    size_t length = strlen(name) - strlen(word);
    return strlen(name) >= strlen(word) && strcmp(name + length, word) == 0 &&
                   (!length || strchr("_-:", name[length - 1]))
               ? (int)length
               : -1;
}

static const char *span_name(struct interner *texts, const char *start) {
    int length = (int)strlen(start);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        length = length_without(start, endings[i].start) > 0
                     ? length_without(start, endings[i].start)
                     : length;
    while (length > 1 && strchr("_-:", start[length - 1]))
        length--;
    return interner_text(texts, interner_add(texts, start, (size_t)length));
}

// Pairs NAME_start with NAME_done and their like, where both are wanted.
static void pair_by_names(struct interner *texts, const struct planned_probes *marks) {
    struct map wanted = {0};
    ARRAY_EACH (probe, marks)
        if (!probe->mark->step)
            map_put(&wanted, (uintptr_t)probe->symbol, 1);
    ARRAY_EACH (probe, marks) {
        for (size_t i = 0; i < 2 * COUNT_OF(endings) && !probe->mark->step; i++) {
            const struct ending *ending = &endings[i / 2];
            bool is_done = i % 2;
            int length = length_without(probe->symbol, is_done ? ending->done : ending->start);
            char *name = string_format("%.*s%s", length, probe->symbol,
                                       is_done ? ending->start : ending->done);
            if (length >= 0 && map_get(&wanted, (uintptr_t)interner_keep(texts, name))) {
                probe->mark->step = is_done ? WIRE_MARK_DONE : ending->step;
                probe->mark->span = span_name(texts, is_done ? name : probe->symbol);
            }
            free(name);
        }
    }
    map_free(&wanted);
}

static const char *keep_name(struct interner *texts, const char *provider, const char *name) {
    char *whole = string_format("%s:%s", provider, name);
    const char *kept = interner_keep(texts, whole);
    free(whole);
    return kept;
}

static struct planned_probes list_wanted(const struct planning *planning) {
    struct probe_names *names = &planning->planner->names;
    struct planned_probes marks = {0};
    struct usdt_notes notes = usdt_notes_list(planning->described.elf);
    ARRAY_EACH (note, &notes) {
        struct mark_verdict verdict =
            probe_names_judge_mark(names, note->provider, note->name, planning->name);
        if (!verdict.probe.is_wanted)
            continue;
        struct planned_probe probe = {.address = note->address,
                                      .symbol =
                                          keep_name(&names->texts, note->provider, note->name),
                                      .mark = memory_zeroed(1, sizeof *probe.mark),
                                      .may_have_uprobe = true};
        probe.frame_name = verdict.probe.frame_name ? probe.symbol : NULL;
        probe.mark->semaphore = note->semaphore;
        if ((probe.mark->step = verdict.step))
            probe.mark->span =
                span_name(&names->texts, keep_name(&names->texts, note->provider, verdict.start));
        char *signature = mark_values_find(&planning->described, note, verdict.probe.signature,
                                           probe.mark->operands);
        probe.signature = interner_keep(&names->texts, signature);
        free(signature);
        ARRAY_PUSH(&marks, probe);
    }
    ARRAY_FREE(&notes);
    pair_by_names(&names->texts, &marks);
    return marks;
}

struct survey {
    const struct elf_file *file;
    const struct planned_probes *marks;
    struct map entered;
};

static void see_target(void *context, uint64_t from, uint64_t to) {
    enum { NEAR_BYTES = 64 };
    (void)from;
    struct survey *survey = context;
    const struct planned_probe *mark = probe_from(survey->marks, to + NEAR_BYTES);
    if (mark && mark->address + NEAR_BYTES >= to)
        map_put(&survey->entered, to, 1);
}

static void see_code(void *context, const GElf_Phdr *segment, const uint8_t *code) {
    struct survey *survey = context;
    far_branches_visit(code, segment->p_filesz, segment->p_vaddr, see_target, survey);
    computed_targets_visit(survey->file, segment, code, see_target, survey);
}

// Where the displaced instructions of the last patched function before the address end, or 0.
static uint64_t end_of_entry_before(const struct planned_probes *functions, uint64_t address) {
    const struct planned_probe *function = probe_from(functions, address);
    return function && !function->obstacle ? function->start + function->displaced.length : 0;
}

// A stripped file still describes the extent of each function, for unwinding.
static void find_room(const struct planning *planning, struct planned_probes *marks) {
    struct survey survey = {planning->module->file, marks, {0}};
    planning_visit_code(planning, see_code, &survey);
    const struct unwind_table *table = &module_code(planning->module->module)->table;
    struct mark_search search = {.entered = &survey.entered};
    ARRAY_EACH (probe, marks) {
        search.lowest = max_u64(search.lowest, end_of_entry_before(&planning->all, probe->address));
        if ((search.mark = probe->address) < search.lowest)
            continue;
        struct unwind_function around;
        search.around = unwind_table_find(table, probe->address, &around)
                            ? (struct elf_function){.address = around.start, .size = around.size}
                            : (struct elf_function){0};
        probe->obstacle =
            displaced_code_find_at_mark(survey.file, &search, &probe->start, &probe->displaced);
        if (!probe->obstacle)
            search.lowest = probe->start + probe->displaced.length;
    }
    map_free(&survey.entered);
}

void mark_plan_add(struct planning *planning, const char *refusal) {
    struct planned_probes marks = list_wanted(planning);
    if (marks.count && !refusal)
        find_room(planning, &marks);
    ARRAY_EACH (probe, &marks) {
        probe->obstacle = refusal ? refusal : probe->obstacle;
        ARRAY_PUSH(&planning->all, *probe);
    }
    ARRAY_FREE(&marks);
}
