#include "analysis/search.h"

#include "analysis/calls/call_text.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "trace/shown_stacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

struct match {
    bool exists;
    struct search_place place;
    int64_t dur_ns;
};

struct search {
    struct trace *trace;
    const struct search_question *question;
    const struct trace_filter *filter;
    bool *sites, *stacks;  // that match, by id; NULL if none does
    struct map zone_names; // of the zones that match, by address
    struct search_place from;
    int direction;                // 1 or -1
    uint64_t before, same, after; // than `from`
    bool is_function, has_bound;
    int64_t bound_ns; // the start of a match ahead, so the nearest is no further
    struct match nearest;
};

static int compare_places(struct search_place a, struct search_place b) {
    if (a.start_ns != b.start_ns)
        return COMPARE(a.start_ns, b.start_ns);
    if (a.owner != b.owner)
        return COMPARE(a.owner, b.owner);
    if (a.kind != b.kind || a.depth != b.depth)
        return a.kind != b.kind ? COMPARE(a.kind, b.kind) : COMPARE(a.depth, b.depth);
    if (a.length != b.length && b.length != SEARCH_ANY_LENGTH)
        return COMPARE(a.length, b.length);
    return COMPARE(a.nth, b.nth);
}

static bool has_text(const struct search *search, const char *text) {
    return text && *text && text_contains(text, search->question->text);
}

static bool has_site(const struct search *search, uint32_t site) {
    return search->sites && search->sites[site];
}

// Where a function has a zone of its name, both show the same thing, and the zone is exact.
static bool has_function(const struct search *search, const char *name) {
    return has_text(search, name) && !map_get(&search->zone_names, (uintptr_t)name);
}

static void note_zone_name(struct search *search, uint32_t site) {
    map_put(&search->zone_names, (uintptr_t)trace_site(search->trace, site)->name, 1);
}

static bool has_stack(const struct search *search, uint32_t stack) {
    return search->stacks && search->stacks[stack];
}

static bool is_shown(const struct search *search, enum search_kind kind, uint32_t owner) {
    const struct search_owners *owners = search->question->owners;
    return !owners || map_get(kind == SEARCH_GPU_ZONE ? &owners->contexts
                              : kind == SEARCH_SPAN   ? &owners->groups
                                                      : &owners->threads,
                              owner);
}

static struct match match_of(enum search_kind kind, uint32_t owner, uint32_t depth,
                             int64_t start_ns, int64_t dur_ns) {
    enum search_length length = dur_ns > 0 ? SEARCH_LASTING : SEARCH_INSTANT;
    return (struct match){true, {start_ns, owner, kind, depth, length, 0}, dur_ns};
}

static void consider(struct search *search, struct match match) {
    if (compare_places(match.place, search->from) == search->direction &&
        is_shown(search, match.place.kind, match.place.owner) &&
        (!search->nearest.exists ||
         compare_places(search->nearest.place, match.place) == search->direction))
        search->nearest = match;
}

static void add_match(struct search *search, struct match match) {
    if (!is_shown(search, match.place.kind, match.place.owner))
        return;
    int order = compare_places(match.place, search->from);
    ++*(order < 0 ? &search->before : order ? &search->after : &search->same);
    consider(search, match);
}

static void count_summary(void *context, const struct trace_site_summary *summary) {
    struct search *search = context;
    int64_t start_ns = summary->longest_start_ns;
    if (!has_site(search, summary->site) || !is_shown(search, SEARCH_ZONE, summary->thread))
        return;
    note_zone_name(search, summary->site);
    *(start_ns < search->from.start_ns ? &search->before : &search->after) += summary->count;
    if (COMPARE(start_ns, search->from.start_ns) != search->direction)
        return;
    if (!search->has_bound || COMPARE(search->bound_ns, start_ns) == search->direction)
        search->bound_ns = start_ns;
    search->has_bound = true;
}

// The nearest match shares a summary with one no nearer than the bound, so its block has the bound.
static bool may_hold_nearest(void *context, uint32_t thread, int64_t from_ns, int64_t to_ns) {
    (void)thread;
    const struct search *search = context;
    return (from_ns <= search->from.start_ns && search->from.start_ns <= to_ns) ||
           (search->has_bound && from_ns <= search->bound_ns && search->bound_ns <= to_ns);
}

static struct match match_of_zone(const struct trace_zone *zone) {
    return match_of(SEARCH_ZONE, zone->thread, zone->depth, zone->start_ns, zone->dur_ns);
}

static void search_zone_names(struct search *search) {
    struct trace_filter earlier = *search->filter, later = *search->filter;
    earlier.to_ns = min_i64(earlier.to_ns, search->from.start_ns);
    later.from_ns = max_i64(later.from_ns, search->from.start_ns + 1);
    trace_summarize_starting_zones(search->trace, &earlier, count_summary, search);
    trace_summarize_starting_zones(search->trace, &later, count_summary, search);
    struct trace_zones *zones = trace_zones_open(search->trace, search->filter);
    trace_zones_skip_unless(zones, may_hold_nearest, search);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));) {
        if (!has_site(search, zone->site))
            continue;
        if (zone->start_ns == search->from.start_ns) {
            note_zone_name(search, zone->site);
            add_match(search, match_of_zone(zone));
        } else {
            consider(search, match_of_zone(zone));
        }
    }
    trace_zones_close(zones);
}

static bool is_wanted_text(void *search, const char *text) {
    return has_text(search, text);
}

static void search_zone_texts(struct search *search) {
    struct trace_zones *zones = trace_zones_open(search->trace, search->filter);
    trace_zones_skip_unless_text(zones, is_wanted_text, search);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        if (!has_site(search, zone->site) && has_text(search, zone->text))
            add_match(search, match_of_zone(zone));
    trace_zones_close(zones);
}

// Spelling arguments out is slow. Strings are packed as they are, and only constants are not.
static void search_calls(struct search *search) {
    bool may_be_constant = text_contains(search->question->text, "GL_");
    char text[CALL_TEXT_BYTES];
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_CALLS, search->filter);
    for (const struct trace_call *call; (call = trace_rows_next(rows));) {
        bool matches = has_site(search, call->site);
        if (!matches && (may_be_constant || has_text(search, call->arguments))) {
            struct value arguments = call_arguments_text(search->trace, call, text);
            matches = arguments.type == VALUE_TEXT && has_text(search, arguments.text);
        }
        if (matches)
            add_match(search, match_of(SEARCH_CALL, call->thread, call->depth, call->time_ns,
                                       call->dur_ns));
    }
    trace_rows_close(rows);
}

static void search_gpu_zones(struct search *search) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_GPU_ZONES, search->filter);
    for (const struct trace_gpu_zone *zone; (zone = trace_rows_next(rows));)
        if (has_site(search, zone->site))
            add_match(search, match_of(SEARCH_GPU_ZONE, zone->context, zone->depth, zone->time_ns,
                                       zone->dur_ns));
    trace_rows_close(rows);
}

static bool starts_in_range(const struct search *search, int64_t start_ns) {
    return start_ns >= search->filter->from_ns && start_ns < search->filter->to_ns;
}

// The layout has the spans in the order of their rows.
static void search_spans(struct search *search) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_SPANS, &TRACE_EVERYTHING);
    ARRAY_EACH (laid, &search->question->spans->spans) {
        const struct trace_span *span = trace_rows_next(rows);
        if (span && starts_in_range(search, span->time_ns) &&
            trace_filter_has_thread(search->filter, span->thread) &&
            (has_site(search, span->site) || has_text(search, span->text)))
            add_match(search,
                      match_of(SEARCH_SPAN, laid->group, laid->lane, laid->time_ns, laid->dur_ns));
    }
    trace_rows_close(rows);
}

// A step inside a fiber lies on the fiber's track.
static void search_flow_steps(struct search *search) {
    const struct trace_filter *filter = search->filter;
    struct trace_filter of_all = {.from_ns = filter->from_ns, .to_ns = filter->to_ns};
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_FLOW_STEPS, &of_all);
    for (const struct trace_flow_step *step; (step = trace_rows_next(rows));) {
        uint32_t track = step->fiber ? step->fiber : step->thread;
        if (has_site(search, step->site) && (trace_filter_has_thread(filter, step->thread) ||
                                             trace_filter_has_thread(filter, track)))
            add_match(search, match_of(SEARCH_FLOW_STEP, track, 0, step->time_ns, 0));
    }
    trace_rows_close(rows);
}

static void search_messages(struct search *search) {
    struct {
        int64_t time_ns;
        uint32_t count;
    } *latest =
        memory_zeroed((size_t)trace_last_id(search->trace, TRACE_THREADS) + 1, sizeof *latest);
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_MESSAGES, search->filter);
    for (const struct trace_message *message; (message = trace_rows_next(rows));) {
        struct match match = match_of(SEARCH_MESSAGE, message->thread, 0, message->time_ns, 0);
        if (latest[message->thread].time_ns == message->time_ns)
            match.place.nth = latest[message->thread].count;
        latest[message->thread].time_ns = message->time_ns;
        latest[message->thread].count = match.place.nth + 1;
        if (has_text(search, message->text))
            add_match(search, match);
    }
    trace_rows_close(rows);
    free(latest);
}

// Any few digits are part of some address, so one has to start with 0x.
static void search_lock_waits(struct search *search) {
    bool is_address = strncasecmp(search->question->text, "0x", 2) == 0;
    char address[24] = "";
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_LOCK_WAITS, search->filter);
    for (const struct trace_lock_wait *wait; (wait = trace_rows_next(rows));) {
        if (is_address)
            snprintf(address, sizeof address, "0x%" PRIx64, wait->lock);
        if (has_site(search, wait->site) || has_stack(search, wait->stack) ||
            has_text(search, address))
            add_match(search,
                      match_of(SEARCH_LOCK_WAIT, wait->thread, 0, wait->time_ns, wait->dur_ns));
    }
    trace_rows_close(rows);
}

static void search_losses(struct search *search) {
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_LOSSES, search->filter);
    for (const struct trace_loss *loss; (loss = trace_rows_next(rows));)
        if (has_text(search, loss->kind))
            add_match(search, match_of(SEARCH_LOSS, loss->thread, 0, loss->time_ns, 0));
    trace_rows_close(rows);
}

struct box_walk {
    struct search *search;
    const struct function_paths *paths;
    bool *functions;
    uint32_t thread;
    bool has_any; // within the filter or not
};

static void visit_box(void *context, uint32_t index, int64_t start_ns, int64_t end_ns) {
    struct box_walk *walk = context;
    const struct function_path *path = &walk->paths->all.items[index];
    const struct trace_filter *filter = walk->search->filter;
    if (!walk->functions[path->function])
        return;
    walk->has_any = true;
    if (start_ns < filter->to_ns && end_ns > filter->from_ns &&
        trace_filter_has_thread(filter, walk->thread))
        add_match(walk->search, match_of(SEARCH_BOX, walk->thread, path->levels - 1u, start_ns,
                                         end_ns - start_ns));
}

// False if the chart has no such function.
static bool search_boxes(struct search *search, const struct stack_chart *chart) {
    const struct function_paths *paths = chart->paths;
    struct box_walk walk = {search, paths,
                            .functions = memory_zeroed(paths->functions.count + 1, 1)};
    for (size_t i = 0; i < paths->functions.count; i++)
        walk.functions[i] = has_function(search, paths->functions.items[i].name);
    for (size_t id = 1; id <= chart->last_thread; id++) {
        walk.thread = (uint32_t)id;
        stack_chart_walk_boxes(chart, walk.thread, visit_box, &walk);
    }
    free(walk.functions);
    return walk.has_any;
}

static void search_functions(struct search *search) {
    const struct stack_chart *chart = search->question->get_chart(search->question->context);
    if (chart && search_boxes(search, chart))
        return;
    struct trace_rows *rows = trace_rows_open(search->trace, TRACE_SAMPLES, search->filter);
    for (const struct trace_sample *sample; (sample = trace_rows_next(rows));)
        if (has_stack(search, sample->stack))
            add_match(search, match_of(SEARCH_SAMPLE, sample->thread, 0, sample->time_ns, 0));
    trace_rows_close(rows);
    rows = trace_rows_open(search->trace, TRACE_WAITS, search->filter);
    for (const struct trace_wait *wait; (wait = trace_rows_next(rows));)
        if (has_stack(search, wait->stack))
            add_match(search, match_of(SEARCH_WAIT, wait->thread, wait->preempted != 0,
                                       wait->time_ns, wait->dur_ns));
    trace_rows_close(rows);
}

static bool *unless_none(bool *matching, bool any) {
    if (any)
        return matching;
    free(matching);
    return NULL;
}

static bool *find_sites(const struct search *search) {
    uint32_t last = trace_last_id(search->trace, TRACE_SITES);
    bool *sites = memory_zeroed((size_t)last + 1, sizeof *sites), any = false;
    for (uint32_t id = last; id; id--)
        any |= sites[id] = has_text(search, trace_site(search->trace, id)->name);
    return unless_none(sites, any);
}

static bool *find_stacks(const struct search *search) {
    const struct trace *trace = search->trace;
    uint32_t last = trace_last_id(trace, TRACE_LOCATIONS);
    bool *locations = memory_zeroed((size_t)last + 1, sizeof *locations), any = false;
    for (uint32_t id = last; id; id--) {
        size_t count;
        const struct trace_symbol *symbols = trace_symbols(trace, id, &count);
        while (count && !locations[id])
            any |= locations[id] = has_function(search, symbols[--count].function);
    }
    last = trace_last_id(trace, TRACE_STACKS);
    bool *stacks = memory_zeroed((size_t)last + 1, sizeof *stacks);
    for (size_t id = 1; any && id <= last; id++) {
        const struct trace_stack *stack = trace_stack(trace, (uint32_t)id);
        stacks[id] = locations[stack->location] || stacks[stack->caller];
    }
    free(locations);
    bool *shown = memory_zeroed((size_t)last + 1, sizeof *shown);
    for (size_t id = 1; any && id <= last; id++)
        shown[id] = stacks[trace_shown_stack(trace, (uint32_t)id)];
    free(stacks);
    return unless_none(shown, any);
}

static struct search search_once(struct search search) {
    if (search.sites) {
        search_zone_names(&search);
        search_gpu_zones(&search);
        search_flow_steps(&search);
    }
    search.stacks = find_stacks(&search);
    if (search.stacks)
        search_functions(&search);
    search_zone_texts(&search);
    search_calls(&search);
    search_spans(&search);
    search_messages(&search);
    search_lock_waits(&search);
    search_losses(&search);
    search.is_function = search.stacks != NULL;
    free(search.stacks);
    search.stacks = NULL;
    map_free(&search.zone_names);
    return search;
}

struct search_result search_next(struct trace *trace, const struct search_question *question) {
    struct search blank = {.trace = trace,
                           .question = question,
                           .filter = &question->filter,
                           .from = question->from,
                           .direction = question->backwards ? -1 : 1};
    blank.sites = find_sites(&blank);
    struct search done = search_once(blank);
    struct search_result result = {.matches = done.before + done.same + done.after,
                                   .own_rank = done.same ? done.before + 1 : 0,
                                   .is_function = done.is_function};
    if (result.matches && !done.nearest.exists) {
        blank.from.start_ns = question->backwards ? INT64_MAX - 1 : INT64_MIN;
        done = search_once(blank);
        result.started_over = true;
    }
    if (done.nearest.exists)
        result.rank = question->backwards ? done.before : done.before + done.same + 1;
    result.place = done.nearest.place;
    result.dur_ns = done.nearest.dur_ns;
    free(blank.sites);
    return result;
}
