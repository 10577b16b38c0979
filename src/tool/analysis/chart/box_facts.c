#include "analysis/chart/box_facts.h"

#include "analysis/stack_walk.h"
#include "analysis/sums.h"
#include "base/memory.h"

struct search {
    const struct function_paths *paths;
    const struct stack_slices *slices;
    uint32_t levels;
    uint32_t *cuts; // by path: its outermost `levels`, plus 1
};

static uint32_t path_at(const struct search *search, size_t index) {
    uint32_t path = search->slices->items[index].path;
    if (!search->cuts[path])
        search->cuts[path] = function_path_cut(search->paths, path, search->levels) + 1;
    return search->cuts[path] - 1;
}

static size_t find_start(const struct search *search, const struct box_question *question,
                         size_t first, size_t end) {
    for (size_t n = 0; n < end - first; n++) {
        size_t i = question->choice == BOX_FIRST ? first + n : end - 1 - n;
        int64_t start_ns = search->slices->items[i].start_ns;
        if (path_at(search, i) && (!i || path_at(search, i - 1) != path_at(search, i)) &&
            start_ns >= question->from_ns && start_ns <= question->to_ns)
            return i;
    }
    return end;
}

static uint32_t find_heaviest(const struct search *search, const struct box_question *question,
                              size_t first, size_t end) {
    const struct stack_slice *slices = search->slices->items;
    double *times_ns = memory_zeroed(search->paths->all.count, sizeof *times_ns);
    uint32_t heaviest = 0;
    for (size_t i = first; i < end; i++) {
        uint32_t path = path_at(search, i);
        if (path)
            times_ns[path] += stack_slice_say(&slices[i]) *
                              (double)(min_i64(slices[i + 1].start_ns, question->to_ns + 1) -
                                       max_i64(slices[i].start_ns, question->from_ns));
        heaviest = times_ns[path] > times_ns[heaviest] ? path : heaviest;
    }
    free(times_ns);
    return heaviest;
}

static void find_line(struct box_facts *facts, const struct function_paths *paths,
                      const struct map *times_by_stack) {
    const char *name = paths->functions.items[paths->all.items[facts->path].function].name;
    struct map times_by_line = {0};
    int64_t most_ns = 0;
    MAP_EACH (entry, times_by_stack) {
        struct stack_walk walk = stack_walk_as_shown(paths->trace, (uint32_t)entry->key);
        while (stack_walk_next(&walk) && walk.symbol->function != name)
            continue;
        if (!walk.symbol || !*walk.symbol->file)
            continue;
        int64_t ns = add_capped_by_key(&times_by_line, walk.symbol->line, (int64_t)entry->value);
        if (ns > most_ns) {
            most_ns = ns;
            facts->file = walk.symbol->file;
            facts->line = walk.symbol->line;
        }
    }
    map_free(&times_by_line);
}

static struct box_facts sum_up(const struct search *search, uint32_t path, size_t first,
                               size_t end) {
    const struct stack_slice *slices = search->slices->items;
    struct box_facts facts = {path, slices[first].start_ns, slices[end].start_ns, .file = ""};
    struct map times_by_stack = {0};
    int64_t most_ns = 0;
    for (size_t i = first; i < end; i++) {
        const struct stack_slice *slice = &slices[i];
        int64_t ns = slice[1].start_ns - slice->start_ns;
        if (path_at(search, i) != path)
            continue;
        *(slice->state == SLICE_BLOCKED     ? &facts.blocked_ns
          : slice->state == SLICE_PREEMPTED ? &facts.preempted_ns
                                            : &facts.running_ns) += ns;
        facts.self_ns += slice->stack && slice->path == path ? ns : 0;
        facts.samples += slice->samples;
        ns = slice->stack ? add_capped_by_key(&times_by_stack, slice->stack, max_i64(ns, 1)) : 0;
        if (ns <= most_ns)
            continue;
        // After a wake-up a thread is preempted in the stack of its wait.
        facts.is_of_wait =
            slice->state == SLICE_BLOCKED || (facts.is_of_wait && facts.stack == slice->stack);
        facts.stack = slice->stack;
        most_ns = ns;
    }
    find_line(&facts, search->paths, &times_by_stack);
    map_free(&times_by_stack);
    return facts;
}

struct box_facts box_facts_of(const struct stack_chart *chart,
                              const struct box_question *question) {
    if (question->thread > chart->last_thread || question->depth >= PATH_MOST_LEVELS ||
        question->from_ns > question->to_ns || !chart->threads[question->thread].count)
        return (struct box_facts){0};
    const struct stack_slices *slices = &chart->threads[question->thread];
    struct search search = {chart->paths, slices, question->depth + 1,
                            memory_zeroed(chart->paths->all.count, sizeof *search.cuts)};
    size_t first = stack_slices_find(slices, question->from_ns);
    size_t end = min_u64(stack_slices_find(slices, question->to_ns) + 1, slices->count - 1);
    uint32_t path = 0;
    if (question->choice == BOX_HEAVIEST) {
        path = find_heaviest(&search, question, first, end);
    } else if ((first = find_start(&search, question, first, end)) < end) {
        path = path_at(&search, first);
        end = first + 1;
    }
    struct box_facts facts = {0};
    if (path) {
        while (path_at(&search, first) != path)
            first++;
        while (path_at(&search, end - 1) != path)
            end--;
        while (first && path_at(&search, first - 1) == path)
            first--;
        while (path_at(&search, end) == path) // the last slice has none
            end++;
        facts = sum_up(&search, path, first, end);
    }
    free(search.cuts);
    return facts;
}
