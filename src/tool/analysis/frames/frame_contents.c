#include "analysis/frames/frame_contents.h"

#include "analysis/numbering.h"
#include "analysis/selection.h"
#include "analysis/sums.h"
#include "base/numbers.h"

struct gathering {
    const struct frame *frame;
    struct frame_contents contents;
    struct map name_numbers, part_numbers, level_numbers;
    // For a thread and a depth: the time of the zones there since the last one above them ended.
    ARRAY(int64_t) level_ns;
};

static int64_t *level_of(struct gathering *gathering, uint32_t thread, uint32_t depth) {
    size_t number = number_key(&gathering->level_numbers, map_pair_key(thread, depth));
    ARRAY_EXTEND(&gathering->level_ns, number + 1);
    return &gathering->level_ns.items[number];
}

static int64_t overlap_ns(const struct frame *frame, int64_t start_ns, int64_t dur_ns) {
    int64_t end_ns = min_i64(start_ns + dur_ns, frame->start_ns + frame->dur_ns);
    return max_i64(0, end_ns - max_i64(start_ns, frame->start_ns));
}

static struct frame_part *add_part(struct gathering *gathering, const char *name, uint32_t thread,
                                   int64_t self_ns) {
    bool is_on_frame_thread = thread == gathering->frame->thread;
    uint64_t key = map_pair_key(is_on_frame_thread, number_name(&gathering->name_numbers, name));
    size_t number = number_key(&gathering->part_numbers, key);
    if (number == gathering->contents.parts.count)
        ARRAY_PUSH(&gathering->contents.parts,
                   (struct frame_part){name, thread, is_on_frame_thread, 0, 0, {0}});
    struct frame_part *part = &gathering->contents.parts.items[number];
    if (part->thread != thread)
        part->thread = 0;
    part->count += name != NULL;
    add_capped(&part->self_ns, self_ns);
    return part;
}

static void add_zone(struct gathering *gathering, const struct trace *trace,
                     const struct trace_zone *zone) {
    int64_t inside_ns = overlap_ns(gathering->frame, zone->start_ns, zone->dur_ns);
    if (!inside_ns && zone->start_ns < gathering->frame->start_ns)
        return;
    int64_t *children_ns = level_of(gathering, zone->thread, zone->depth + 1);
    int64_t self_ns = max_i64(0, inside_ns - *children_ns);
    *children_ns = 0;
    add_capped(level_of(gathering, zone->thread, zone->depth), inside_ns);
    struct frame_part *part =
        add_part(gathering, trace_site(trace, zone->site)->name, zone->thread, self_ns);
    instance_keep_costlier(
        &part->costliest,
        (struct instance){self_ns, zone->start_ns, zone->dur_ns, zone->thread, zone->depth, 0});
}

static int64_t stalled_ns(struct trace *trace, const struct frame *frame) {
    struct trace_filter filter = {INT64_MIN, frame->start_ns + frame->dur_ns, frame->thread, NULL};
    int64_t total_ns = 0;
    struct trace_rows *rows = trace_rows_open(trace, TRACE_STALLS, &filter);
    for (const struct trace_stall *stall; (stall = trace_rows_next(rows));)
        add_capped(&total_ns, overlap_ns(frame, stall->time_ns, capped_duration(stall->dur_ns)));
    trace_rows_close(rows);
    return total_ns;
}

static int compare_parts(const void *first, const void *second) {
    const struct frame_part *a = first, *b = second;
    if (a->is_on_frame_thread != b->is_on_frame_thread)
        return a->is_on_frame_thread ? -1 : 1;
    return a->self_ns != b->self_ns ? COMPARE(b->self_ns, a->self_ns)
                                    : compare_names(a->name, b->name);
}

struct trace_filter frame_filter(const struct trace *trace, const struct frame *frame,
                                 const struct trace_filter *filter) {
    return (struct trace_filter){.from_ns = frame->start_ns,
                                 .to_ns = frame->start_ns + frame->dur_ns,
                                 .threads =
                                     select_threads_of_process(trace, filter, frame->process)};
}

struct frame_contents frame_contents_compute(struct trace *trace, const struct frame *frame,
                                             const struct trace_filter *within) {
    struct gathering gathering = {.frame = frame};
    struct trace_zones *zones = trace_zones_open_overlapping(trace, within);
    for (const struct trace_zone *zone; (zone = trace_zones_next(zones));)
        add_zone(&gathering, trace, zone);
    trace_zones_close(zones);

    int64_t outside_ns = frame->dur_ns - *level_of(&gathering, frame->thread, 0);
    if (gathering.contents.parts.count && outside_ns > 0 &&
        trace_filter_has_thread(within, frame->thread))
        add_part(&gathering, NULL, frame->thread, outside_ns);
    gathering.contents.stalled_ns = stalled_ns(trace, frame);
    ARRAY_SORT(&gathering.contents.parts, compare_parts);

    map_free(&gathering.name_numbers);
    map_free(&gathering.part_numbers);
    map_free(&gathering.level_numbers);
    ARRAY_FREE(&gathering.level_ns);
    return gathering.contents;
}
