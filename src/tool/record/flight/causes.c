#include "record/flight/causes.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "trace/deaths.h"
#include "trace/site_names.h"

#define EPISODE_GAP_NS (50 * NS_PER_MS)

bool flight_options_add_trigger(struct flight_options *options, const char *text,
                                struct error *error) {
    const char *sign = strrchr(text, '>'), *end = sign;
    while (end && end > text && end[-1] == ' ')
        end--;
    if (!sign || end == text)
        return error_set(error, "'%.200s' is not like 'frame>33ms', which a shell needs in quotes",
                         text);
    struct trigger trigger;
    if (!parse_duration(sign + 1 + strspn(sign + 1, " "), &trigger.limit_ns, error))
        return false;
    trigger.name = string_copy_bytes(text, (size_t)(end - text));
    ARRAY_EACH (other, &options->triggers) {
        if (strcmp(other->name, trigger.name) == 0) {
            free(trigger.name);
            return error_set(error, "'%.200s' has a trigger already", other->name);
        }
    }
    ARRAY_PUSH(&options->triggers, trigger);
    return true;
}

void flight_options_free(struct flight_options *options) {
    ARRAY_EACH (trigger, &options->triggers)
        free(trigger->name);
    ARRAY_FREE(&options->triggers);
}

static uint32_t trigger_of(const struct cause_finder *finder, uint32_t site) {
    return site < finder->triggers_by_site.count ? finder->triggers_by_site.items[site] : 0;
}

static void check(struct cause_finder *finder, struct hitch hitch) {
    finder->triggers.items[hitch.trigger].is_seen = true;
    if (hitch.end_ns - hitch.start_ns > finder->options->triggers.items[hitch.trigger].limit_ns)
        ARRAY_PUSH(&finder->hitches, hitch);
}

static void see_zones(void *context, const struct trace_zone *zones, size_t count) {
    for (const struct trace_zone *zone = zones; zone < zones + count; zone++) {
        uint32_t trigger = trigger_of(context, zone->site);
        if (trigger)
            check(context, (struct hitch){zone->start_ns, zone->start_ns + zone->dur_ns,
                                          trigger - 1, "zone"});
    }
}

static void see_site(struct cause_finder *finder, const struct trace_site *site) {
    uint32_t trigger = (uint32_t)finder->options->triggers.count;
    while (trigger && !site_has_name(site, finder->options->triggers.items[trigger - 1].name))
        trigger--;
    if (!trigger && !trigger_of(finder, site->id))
        return;
    ARRAY_EXTEND(&finder->triggers_by_site, (size_t)site->id + 1);
    finder->triggers_by_site.items[site->id] = trigger;
}

// A row may come several times, and its id may have been another process's.
static void see_process(struct cause_finder *finder, const struct trace_process *process) {
    uint64_t start = (uint64_t)process->start_ns + 1;
    for (uint32_t trigger = 0; trigger < finder->triggers.count; trigger++)
        if (map_get(&finder->last_marks, map_pair_key(process->id, trigger)) < start)
            map_remove(&finder->last_marks, map_pair_key(process->id, trigger));
    if (!trace_has_crashed(process) || map_get(&finder->crashed, process->id) == start)
        return;
    map_put(&finder->crashed, process->id, start);
    ARRAY_PUSH(&finder->crashes, (struct cause){CAUSE_CRASH, process->end_ns, process->end_ns,
                                                string_format("process %u crashed", process->pid)});
}

static void see_thread(struct cause_finder *finder, const struct trace_thread *thread) {
    ARRAY_EXTEND(&finder->processes_by_thread, (size_t)thread->id + 1);
    finder->processes_by_thread.items[thread->id] = thread->process;
}

static void see_mark(struct cause_finder *finder, const struct trace_frame_mark *mark) {
    uint32_t trigger = trigger_of(finder, mark->site);
    if (trigger && mark->thread < finder->processes_by_thread.count)
        ARRAY_PUSH(&finder->marks,
                   (struct watched_mark){mark->time_ns, trigger - 1,
                                         finder->processes_by_thread.items[mark->thread],
                                         mark->step});
}

static void see_span(struct cause_finder *finder, const struct trace_span *span) {
    uint32_t trigger = trigger_of(finder, span->site);
    if (trigger)
        check(finder,
              (struct hitch){span->time_ns, span->time_ns + span->dur_ns, trigger - 1, "span"});
}

static void see_call(struct cause_finder *finder, const struct trace_call *call) {
    uint32_t trigger = trigger_of(finder, call->site);
    if (trigger)
        check(finder,
              (struct hitch){call->time_ns, call->time_ns + call->dur_ns, trigger - 1, "call"});
}

static void see_row(void *finder, enum trace_table table, const void *row) {
    if (table == TRACE_SITES)
        see_site(finder, row);
    else if (table == TRACE_PROCESSES)
        see_process(finder, row);
    else if (table == TRACE_THREADS)
        see_thread(finder, row);
    else if (table == TRACE_FRAME_MARKS)
        see_mark(finder, row);
    else if (table == TRACE_CALLS)
        see_call(finder, row);
    else
        see_span(finder, row);
}

struct ring_watcher cause_finder_watcher(struct cause_finder *finder) {
    ARRAY_EXTEND(&finder->triggers, finder->options->triggers.count);
    return (struct ring_watcher){see_row, finder->triggers.count ? see_zones : NULL, finder};
}

static int compare_starts(const void *first, const void *second) {
    const struct hitch *a = first, *b = second;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(b->end_ns, a->end_ns);
}

static int compare_marks(const void *first, const void *second) {
    const struct watched_mark *a = first, *b = second;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(b->step, a->step);
}

// A process's marks may come from several threads, which are read one after another.
static void make_frames(struct cause_finder *finder, int64_t read_ns) {
    ARRAY_SORT(&finder->marks, compare_marks);
    size_t count = 0;
    for (; count < finder->marks.count && finder->marks.items[count].time_ns < read_ns; count++) {
        const struct watched_mark *mark = &finder->marks.items[count];
        uint64_t key = map_pair_key(mark->process, mark->trigger);
        int64_t last_ns = (int64_t)map_remove(&finder->last_marks, key) - 1;
        if (last_ns >= 0 && mark->step != TRACE_STEP_FIRST)
            check(finder, (struct hitch){last_ns, mark->time_ns, mark->trigger, "frame"});
        if (mark->step != TRACE_STEP_LAST)
            map_put(&finder->last_marks, key, (uint64_t)max_i64(last_ns, mark->time_ns) + 1);
    }
    ARRAY_REMOVE_FIRST(&finder->marks, count);
}

// Slow frames often come in a row. Those that the file of the first will have need no other.
static bool starts_episode(struct cause_finder *finder, const struct hitch *hitch) {
    struct trigger_state *state = &finder->triggers.items[hitch->trigger];
    bool is_new = !state->covered_to_ns || hitch->start_ns < state->covered_from_ns ||
                  hitch->end_ns > state->covered_to_ns ||
                  hitch->start_ns > state->last_end_ns + EPISODE_GAP_NS;
    if (is_new) {
        state->covered_from_ns = hitch->start_ns - finder->options->around_ns;
        state->covered_to_ns = hitch->end_ns + finder->options->around_ns;
    }
    state->last_end_ns = max_i64(is_new ? 0 : state->last_end_ns, hitch->end_ns);
    return is_new;
}

static struct cause cause_of(const struct cause_finder *finder, const struct hitch *hitch) {
    return (struct cause){CAUSE_HITCH, hitch->start_ns, hitch->end_ns,
                          string_format("the %s '%s' took %s", hitch->noun,
                                        finder->options->triggers.items[hitch->trigger].name,
                                        format_duration(hitch->end_ns - hitch->start_ns).text)};
}

uint64_t cause_finder_take(struct cause_finder *finder, int64_t read_ns, size_t room,
                           struct cause_list *causes) {
    uint64_t found = 0;
    make_frames(finder, read_ns);
    ARRAY_SORT(&finder->hitches, compare_starts);
    ARRAY_EACH (hitch, &finder->hitches)
        if (starts_episode(finder, hitch) && found++ < room)
            ARRAY_PUSH(causes, cause_of(finder, hitch));
    ARRAY_EACH (crash, &finder->crashes) {
        if (found++ < room)
            ARRAY_PUSH(causes, *crash);
        else
            free(crash->text);
    }
    ARRAY_FREE(&finder->hitches);
    ARRAY_FREE(&finder->crashes);
    return found - min_u64(found, room);
}

void cause_finder_free(struct cause_finder *finder) {
    ARRAY_EACH (crash, &finder->crashes)
        free(crash->text);
    ARRAY_FREE(&finder->crashes);
    ARRAY_FREE(&finder->triggers);
    ARRAY_FREE(&finder->triggers_by_site);
    ARRAY_FREE(&finder->processes_by_thread);
    ARRAY_FREE(&finder->marks);
    ARRAY_FREE(&finder->hitches);
    map_free(&finder->last_marks);
    map_free(&finder->crashed);
}
