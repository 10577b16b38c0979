#include "record/linux/probes/explanation.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "symbols/demangling.h"
#include "trace/site_names.h"

static void say_and_free(void (*say)(void *context, const char *line), void *context, char *line) {
    say(context, line);
    free(line);
}

static void explain_inlining(const struct probe_planner *planner, const struct inlining *first,
                             void (*say)(void *context, const char *line), void *context) {
    struct bytes callers = {0};
    size_t count = 0;
    ARRAY_EACH (remark, &planner->inlinings) {
        if (remark->function != first->function)
            continue;
        if (remark < first)
            return;
        bytes_put_text(&callers, count == MOST_CALLERS ? " and others" : count ? ", " : "");
        bytes_put_text(&callers, count++ == MOST_CALLERS ? "" : remark->caller);
    }
    say_and_free(say, context,
                 string_format("%.200s was inlined into %.*s, where its calls are not seen",
                               first->function, (int)min_u64(callers.count, 600),
                               (const char *)callers.items));
    ARRAY_FREE(&callers);
}

struct tally {
    void (*say)(void *context, const char *line);
    void *context;
    size_t probed, trapped, left_out;
};

static void explain_probe(struct tally *tally, const struct planned_probe *probe) {
    if (++*(probe->has_uprobe ? &tally->trapped : &tally->left_out) > MOST_NAMED)
        return;
    char *demangled = symbol_demangled(probe->symbol);
    struct plain_name name = plain_name_of(demangled);
    int length = (int)min_u64(name.length, 200);
    say_and_free(
        tally->say, tally->context,
        probe->has_uprobe
            ? string_format("%.*s has a uprobe, which takes microseconds: %s", length, name.start,
                            probe->obstacle ? probe->obstacle : "its process cannot be patched")
            : string_format("no probe in %.*s: %s%s%s", length, name.start, probe->obstacle,
                            probe->why_no_uprobe ? ", and " : "",
                            probe->why_no_uprobe ? probe->why_no_uprobe : ""));
    free(demangled);
}

static void explain_plan(struct tally *tally, const struct probe_plan *plan) {
    size_t missing = 0;
    const char *why = "weft report says why";
    ARRAY_EACH (probe, &plan->patched) {
        if (probe->has_uprobe)
            explain_probe(tally, probe);
        else
            ++*(plan->is_carried_out ? &tally->probed : &missing);
        why = probe->why_no_uprobe ? probe->why_no_uprobe : why;
    }
    if (missing)
        say_and_free(tally->say, tally->context,
                     string_format("%.200s did not get its %s probe%s; %s", plan->module_name,
                                   format_count(missing).text, missing > 1 ? "s" : "", why));
    ARRAY_EACH (probe, &plan->unpatched)
        explain_probe(tally, probe);
    if (plan->lacks_signatures)
        say_and_free(
            tally->say, tally->context,
            string_format("there was no time to read all the debug information of %.200s, so "
                          "some arguments are left out",
                          plan->module_name));
}

void probes_explain(const struct probe_planner *planner,
                    void (*say)(void *context, const char *line), void *context) {
    probe_names_explain(&planner->names, say, context);
    struct tally tally = {.say = say, .context = context};
    MAP_EACH (entry, &planner->plans)
        explain_plan(&tally, (void *)(uintptr_t)entry->value);
    if (tally.trapped > MOST_NAMED)
        say_and_free(say, context,
                     string_format("%s in all have uprobes", format_count(tally.trapped).text));
    if (tally.left_out > MOST_NAMED)
        say_and_free(say, context,
                     string_format("%s functions have probes, and %s cannot; name one to learn why",
                                   format_count(tally.probed + tally.trapped).text,
                                   format_count(tally.left_out).text));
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
