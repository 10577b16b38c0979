// Makes a thread of each of speedscope's profiles.
#include "base/numbers.h"
#include "convert/import/speedscope.h"
#include "convert/import/time_units.h"

#include <math.h>

struct converting {
    struct speedscope *file;
    struct importer *importer;
    bool has_rounded_counts;
    // Of one profile.
    const struct scope_profile *profile, *next;
    int64_t unit_ns; // 0 if it counts something else
    uint32_t thread;
    int64_t now_ns;
};

static bool is_in_range(long double value) {
    return fabsl(value) < (long double)IMPORT_LATEST_NS;
}

static const char *event_of(const struct scope_profile *profile) {
    return unit_of_time_ns(profile->unit)       ? ""
           : strcmp(profile->unit, "none") == 0 ? "counts"
                                                : profile->unit;
}

static struct scope_frame *frame_at(struct converting *converting, uint32_t index) {
    if (index < converting->file->frames.count)
        return &converting->file->frames.items[index];
    converting->importer->faults[FAULT_UNKNOWN_FRAME]++;
    return NULL;
}

static uint32_t stack_with(struct converting *converting, uint32_t caller, uint32_t index) {
    struct scope_frame *frame = frame_at(converting, index);
    if (frame && !frame->location)
        frame->location =
            importer_location(converting->importer, frame->frame.file, 0, &frame->frame, 1);
    return frame ? importer_stack(converting->importer, caller, frame->location) : caller;
}

static uint32_t stack_of(const struct speedscope *file, uint32_t path) {
    return path ? file->paths.items[path - 1].stack : 0;
}

// An empty stack is a gap.
static void add_sample(struct converting *converting, uint32_t stack, long double weight) {
    struct importer *importer = converting->importer;
    weight *= converting->unit_ns ? converting->unit_ns : 1;
    if (!is_in_range(weight) || weight < 0) {
        importer->faults[weight < 0 ? FAULT_NEGATIVE_WEIGHT : FAULT_MALFORMED]++;
        return;
    }
    struct item sample = {.thread = converting->thread,
                          .subject = stack,
                          .integer = llroundl(weight),
                          .flags = ITEM_COMPLETE};
    converting->has_rounded_counts |= !converting->unit_ns && (long double)sample.integer != weight;
    if (!stack && converting->unit_ns)
        converting->now_ns = min_i64(converting->now_ns + sample.integer, IMPORT_LATEST_NS);
    if (!stack || !sample.integer)
        return;
    if (importer_takes_unit(importer, event_of(converting->profile)))
        importer_lay_sample(importer, sample, &converting->now_ns);
    else
        importer->faults[FAULT_OTHER_EVENT]++;
}

static void add_samples(struct converting *converting) {
    const struct speedscope *file = converting->file;
    size_t weight = converting->profile->weights;
    for (size_t i = converting->profile->samples; i < converting->next->samples; i++, weight++)
        add_sample(converting, stack_of(file, file->samples.items[i]),
                   weight < converting->next->weights ? file->weights.items[weight] : NAN);
}

static bool is_sound(struct converting *converting, const struct scope_event *event) {
    bool is_usable = (event->type == 'O' || event->type == 'C') &&
                     is_in_range(event->at * max_i64(converting->unit_ns, 1));
    converting->importer->faults[FAULT_MALFORMED] += !is_usable;
    return is_usable && frame_at(converting, event->frame);
}

static void add_zones(struct converting *converting) {
    struct importer *importer = converting->importer;
    for (size_t i = converting->profile->events; i < converting->next->events; i++) {
        const struct scope_event *event = &converting->file->events.items[i];
        if (!is_sound(converting, event))
            continue;
        struct scope_frame *frame = frame_at(converting, event->frame);
        frame->site = frame->site ? frame->site : importer_site_at(importer, &frame->frame);
        struct item edge = {.kind = event->type == 'O' ? ITEM_BEGIN : ITEM_END,
                            .track = converting->thread,
                            .thread = converting->thread,
                            .time_ns = llroundl(event->at * converting->unit_ns),
                            .subject = frame->site,
                            .name_hash = (uint64_t)event->frame + 1};
        importer_add(importer, &edge, NULL);
    }
    long double end_ns = converting->profile->end * converting->unit_ns;
    if (converting->next->events > converting->profile->events && is_in_range(end_ns))
        importer_cover(importer, llroundl(end_ns));
}

struct open_frame {
    uint32_t frame, stack;
};

// Events along an axis of bytes are no zones. What lies between two is a sample of the open frames.
static void add_samples_between_events(struct converting *converting) {
    struct importer *importer = converting->importer;
    ARRAY(struct open_frame) open = {0};
    long double at = 0;
    for (size_t i = converting->profile->events; i < converting->next->events; i++) {
        const struct scope_event *event = &converting->file->events.items[i];
        if (!is_sound(converting, event))
            continue;
        struct open_frame innermost = open.count ? *ARRAY_LAST(&open) : (struct open_frame){0};
        if (open.count)
            add_sample(converting, innermost.stack, event->at - at);
        at = event->at;
        if (event->type == 'C') {
            importer->faults[FAULT_UNMATCHED_END] += !open.count;
            importer->faults[FAULT_MISNAMED_END] += open.count && innermost.frame != event->frame;
            open.count -= open.count > 0;
        } else if (importer_allows_depth(importer, open.count + 1)) {
            ARRAY_PUSH(&open,
                       (struct open_frame){event->frame,
                                           stack_with(converting, innermost.stack, event->frame)});
        }
    }
    importer->faults[FAULT_MISSING_END] += open.count;
    if (open.count && converting->profile->end > at)
        add_sample(converting, ARRAY_LAST(&open)->stack, converting->profile->end - at);
    ARRAY_FREE(&open);
}

static void convert(struct converting *converting, size_t index) {
    const struct scope_profile *profile = converting->profile =
        &converting->file->profiles.items[index];
    converting->next = profile + 1;
    converting->unit_ns = unit_of_time_ns(profile->unit);
    long double start_ns = profile->start * converting->unit_ns;
    converting->now_ns = is_in_range(start_ns) ? llroundl(start_ns) : 0;
    add_samples(converting);
    if (converting->unit_ns)
        add_zones(converting);
    else
        add_samples_between_events(converting);
}

static uint32_t thread_of(struct converting *converting, size_t index) {
    char tid[32];
    snprintf(tid, sizeof tid, "profile %zu", index + 1);
    uint32_t thread = importer_thread(converting->importer, "all", tid);
    const char *name = converting->file->profiles.items[index].name;
    if (*name)
        importer_name_thread(converting->importer, thread, name);
    return thread;
}

// The active profile comes first, since the first sample sets the unit.
void speedscope_finish(struct speedscope *file, struct importer *importer) {
    struct converting converting = {.file = file, .importer = importer};
    size_t count = file->profiles.count, active = file->active < count ? file->active : 0;
    ARRAY_PUSH(&file->profiles, (struct scope_profile){.samples = file->samples.count,
                                                       .weights = file->weights.count,
                                                       .events = file->events.count});
    ARRAY_EACH (path, &file->paths)
        path->stack = stack_with(&converting, stack_of(file, path->caller), path->frame);
    for (size_t i = 0; i < count; i++)
        thread_of(&converting, i); // in the file's order
    for (size_t i = 0; i < count && !importer->refusal; i++) {
        converting.thread = thread_of(&converting, (active + i) % count);
        convert(&converting, (active + i) % count);
    }
    if (converting.has_rounded_counts)
        importer_note(importer, "weights that are no time are rounded to whole numbers");
}
