#include "analysis/chart/chart_boxes.h"

#include "base/numbers.h"

enum { MOST_VOTES = 48, SHAPE_VOTES = 256 };

// Shares of a step's known time. A box goes on more easily than it starts, or chance would cut it
// into stripes.
#define SHARE_TO_START 0.45
#define SHARE_TO_GO_ON 0.25
#define LEAD_TO_TAKE_OVER 1.6

struct path_scale {
    float weight; // of the path and those that start with it
    float in_callees;
    uint32_t heaviest_callee;
};

static void weigh(struct path_scales *scales, const struct function_paths *paths, uint32_t path,
                  float weight) {
    struct path_scale *by_path = scales->by_path.items;
    for (uint32_t callee = 0;; callee = path, path = paths->all.items[path].caller) {
        struct path_scale *scale = &by_path[path];
        if (scale->weight == 0)
            ARRAY_PUSH(&scales->used, path);
        scale->weight += weight;
        scale->in_callees += callee ? weight : 0;
        if (callee && (!scale->heaviest_callee ||
                       by_path[callee].weight > by_path[scale->heaviest_callee].weight))
            scale->heaviest_callee = callee;
        if (!path)
            return;
    }
}

static void clear(struct path_scales *scales, const struct function_paths *paths) {
    ARRAY_EXTEND(&scales->by_path, paths->all.count);
    while (scales->used.count)
        scales->by_path.items[scales->used.items[--scales->used.count]] = (struct path_scale){0};
}

void path_scales_free(struct path_scales *scales) {
    ARRAY_FREE(&scales->by_path);
    ARRAY_FREE(&scales->used);
}

struct open_box {
    bool is_open;
    uint32_t path; // of the caller, in a mixed box
    int64_t from_ns;
};

struct sweep {
    const struct function_paths *paths;
    const struct stack_slice *slices;
    const struct chart_view *view;
    struct path_scales *scales;
    float running, waiting; // weights of this step
    uint32_t levels;        // of the open boxes of functions
    struct open_box functions[PATH_MOST_LEVELS], mixed, waits;
};

static void close_box(const struct sweep *sweep, struct open_box *box, enum box_kind kind,
                      int64_t now_ns) {
    const struct function_path *path = &sweep->paths->all.items[box->path];
    if (box->is_open)
        sweep->view->visit(sweep->view->context,
                           &(struct chart_box){kind, path->levels - (kind == BOX_OF_FUNCTION),
                                               path->function, box->from_ns, now_ns});
    box->is_open = false;
}

static void close_functions(struct sweep *sweep, uint32_t levels, int64_t now_ns) {
    while (sweep->levels > levels)
        close_box(sweep, &sweep->functions[--sweep->levels], BOX_OF_FUNCTION, now_ns);
}

static void switch_box(const struct sweep *sweep, struct open_box *box, enum box_kind kind,
                       struct open_box next) {
    if (box->is_open && next.is_open && box->path == next.path)
        return;
    close_box(sweep, box, kind, next.from_ns);
    *box = next;
}

static void vote(struct sweep *sweep, const struct stack_slice *slice, float weight) {
    weight *= (float)stack_slice_say(slice);
    if (slice->path && weight > 0)
        weigh(sweep->scales, sweep->paths, slice->path, weight);
    sweep->running += slice->state == SLICE_RUNNING ? weight : 0;
    sweep->waiting += slice->state == SLICE_PREEMPTED || slice->state == SLICE_BLOCKED ? weight : 0;
}

// Of many slices it looks at those at some scattered times, the same ones after a pan.
static void count_votes(struct sweep *sweep, size_t first, size_t end, int64_t from_ns,
                        int64_t to_ns) {
    const struct stack_slice *slices = sweep->slices;
    clear(sweep->scales, sweep->paths);
    sweep->running = sweep->waiting = 0;
    if (end - first <= MOST_VOTES) {
        for (size_t i = first; i < end; i++)
            vote(sweep, &slices[i],
                 (float)(min_i64(slices[i + 1].start_ns, to_ns) -
                         max_i64(slices[i].start_ns, from_ns)));
        return;
    }
    int64_t part_ns = max_i64((to_ns - from_ns) / MOST_VOTES, 1);
    for (int64_t start_ns = from_ns; start_ns + part_ns <= to_ns; start_ns += part_ns) {
        int64_t at_ns =
            start_ns + (int64_t)(stack_chart_scatter((uint64_t)start_ns) % (uint64_t)part_ns);
        first = PARTITION_POINT(i, first + 1, end, slices[i].start_ns <= at_ns) - 1;
        vote(sweep, &slices[first], 1);
    }
}

// The callee of `path` that this step shows at that depth, or 0.
static uint32_t choose(const struct sweep *sweep, uint32_t path, uint32_t depth) {
    const struct path_scale *by_path = sweep->scales->by_path.items;
    uint32_t heaviest = by_path[path].heaviest_callee;
    double known = by_path[0].weight, most = heaviest ? by_path[heaviest].weight : 0;
    if (heaviest && depth < sweep->levels) {
        uint32_t present = sweep->functions[depth].path;
        double weight = by_path[present].weight;
        if (weight >= SHARE_TO_GO_ON * known && weight * LEAD_TO_TAKE_OVER >= most)
            return present;
    }
    return most >= SHARE_TO_START * known ? heaviest : 0;
}

static void follow_votes(struct sweep *sweep, int64_t now_ns) {
    uint32_t path = 0, depth = 0, most_levels = min_u64(sweep->view->most_levels, PATH_MOST_LEVELS);
    for (uint32_t callee; depth < most_levels && (callee = choose(sweep, path, depth)); depth++) {
        path = callee;
        if (depth < sweep->levels && sweep->functions[depth].path == path)
            continue;
        close_functions(sweep, depth, now_ns);
        sweep->functions[sweep->levels++] = (struct open_box){true, path, now_ns};
    }
    close_functions(sweep, depth, now_ns);
    const struct path_scale *by_path = sweep->scales->by_path.items;
    double known = by_path[0].weight;
    bool is_mixed = depth < most_levels && known > 0 &&
                    by_path[path].in_callees >=
                        known * (sweep->mixed.is_open ? SHARE_TO_GO_ON : SHARE_TO_START);
    switch_box(sweep, &sweep->mixed, BOX_MIXED, (struct open_box){is_mixed, path, now_ns});
    double lead = sweep->waits.is_open ? 1 / LEAD_TO_TAKE_OVER : LEAD_TO_TAKE_OVER;
    bool is_waiting = known > 0 && sweep->waiting > lead * sweep->running;
    switch_box(sweep, &sweep->waits, BOX_WAITING, (struct open_box){is_waiting, 0, now_ns});
}

void chart_boxes_walk(const struct stack_chart *chart, uint32_t thread,
                      const struct chart_view *view, struct path_scales *scales) {
    const struct stack_slices *all = &chart->threads[thread];
    if (!all->count)
        return;
    const struct stack_slice *slices = all->items;
    struct sweep sweep = {.paths = chart->paths, .slices = slices, .view = view, .scales = scales};
    int64_t grain_ns = INT64_C(1) << min_u64(view->shift, 58);
    int64_t step_ns = CHART_GRAINS_PER_STEP * grain_ns, wide_ns = 2 * grain_ns;
    int64_t now_ns = max_i64(view->from_ns, slices[0].start_ns);
    int64_t end_ns = min_i64(view->to_ns, ARRAY_LAST(all)->start_ns);
    for (size_t first = stack_slices_find(all, now_ns); now_ns < end_ns;) {
        first = PARTITION_POINT(i, first + 1, all->count, slices[i].start_ns <= now_ns) - 1;
        size_t last = first;
        int64_t next_ns = min_i64(slices[first + 1].start_ns, end_ns);
        if (slices[first + 1].start_ns - slices[first].start_ns < wide_ns) {
            // Steps end on a grid, so that they stay in a pan, or where a wide slice starts.
            next_ns = min_i64((now_ns + grain_ns) / step_ns * step_ns + step_ns, end_ns);
            last = PARTITION_POINT(i, first + 1, all->count, slices[i].start_ns < next_ns) - 1;
            for (size_t i = last - first > MOST_VOTES ? last : first + 1; i <= last; i++)
                if (slices[i + 1].start_ns - slices[i].start_ns >= wide_ns) {
                    next_ns = slices[i].start_ns;
                    last = i - 1;
                }
        }
        count_votes(&sweep, first, last + 1, now_ns, next_ns);
        // A gap that is too small to see divides nothing.
        if (scales->by_path.items[0].weight > 0 || next_ns - now_ns >= grain_ns)
            follow_votes(&sweep, now_ns);
        now_ns = next_ns;
    }
    close_functions(&sweep, 0, now_ns);
    close_box(&sweep, &sweep.mixed, BOX_MIXED, now_ns);
    close_box(&sweep, &sweep.waits, BOX_WAITING, now_ns);
}

// A wait counts as one sample, however long it is.
struct chart_shape chart_shape_of(const struct stack_chart *chart, uint32_t thread,
                                  struct path_scales *scales) {
    const struct stack_slices *slices = &chart->threads[thread];
    const struct function_path *all = chart->paths->all.items;
    struct chart_shape shape = {0};
    ARRAY_EACH (slice, slices)
        shape.most = (uint32_t)max_u64(shape.most, all[slice->path].levels);
    if (!shape.most)
        return shape;
    double by_levels[PATH_MOST_LEVELS + 1] = {0};
    clear(scales, chart->paths);
    size_t stride = slices->count / SHAPE_VOTES + 1;
    for (size_t first = 0; first + stride <= slices->count; first += stride) {
        const struct stack_slice *slice =
            &slices->items[first + stack_chart_scatter(first) % stride];
        float weight = (float)(slice->samples + (slice->state == SLICE_BLOCKED));
        if (slice->path && weight > 0) {
            weigh(scales, chart->paths, slice->path, weight);
            by_levels[all[slice->path].user_levels] += weight;
        }
    }
    const struct path_scale *by_path = scales->by_path.items;
    double nearly_all = 0.9 * by_path[0].weight;
    for (uint32_t path = 0;
         (path = by_path[path].heaviest_callee) && by_path[path].weight >= nearly_all;)
        shape.trunk++;
    for (double seen = by_levels[0]; seen < nearly_all && shape.usual < shape.most;)
        seen += by_levels[++shape.usual];
    shape.usual = shape.usual ? shape.usual : shape.most;
    return shape;
}
