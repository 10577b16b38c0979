#include "server/timeline/stack_layers.h"

#include "base/numbers.h"

// All in blurs.
enum {
    LEAST_STEP = 2,  // that the whole chart serves
    MARGIN = 16,     // around what is read
    MOST_READ = 512, // for the facts of a box
};

static const struct stack_chart *sharp_chart(struct layer_cache *cache, struct trace_filter filter,
                                             struct stack_chart *room) {
    int64_t margin_ns = MARGIN * cache->chart.blur_ns;
    filter.from_ns -= margin_ns;
    filter.to_ns += margin_ns;
    *room = stack_chart_load(cache->trace, &cache->paths, &filter, 0);
    return room;
}

struct drawing {
    const struct cell_sink *sink;
    uint32_t thread;
    bool wants_waits;
};

static void put_box(void *context, const struct chart_box *box) {
    const struct drawing *drawing = context;
    if ((box->kind == BOX_WAITING) != drawing->wants_waits)
        return;
    bool is_mixed = box->kind == BOX_MIXED;
    int64_t dur_ns = box->to_ns - box->from_ns;
    cell_sink_put(drawing->sink,
                  &(struct cell){.owner = drawing->thread,
                                 .depth = box->depth,
                                 .from_ns = box->from_ns,
                                 .to_ns = box->to_ns,
                                 .count = 1 + is_mixed,
                                 .busy_ns = dur_ns,
                                 .longest_ns = is_mixed ? 0 : dur_ns,
                                 .label = box->kind == BOX_OF_FUNCTION ? box->function + 1 : 0});
}

static void draw(struct layer_cache *cache, const struct trace_filter *filter,
                 struct drawing drawing) {
    const struct stack_chart *chart = layer_cache_chart(cache);
    const struct cell_sink *sink = drawing.sink;
    struct trace_filter range = *filter;
    range.from_ns = max_i64(range.from_ns, 0);
    range.to_ns = min_i64(range.to_ns, trace_end_ns(cache->trace) + NS_PER_S);
    struct stack_chart sharp = {0};
    if (chart->blur_ns * LEAST_STEP / CHART_GRAINS_PER_STEP >> sink->outline->shift)
        chart = sharp_chart(cache, range, &sharp);
    struct chart_view view = {range.from_ns, filter->to_ns, sink->outline->shift, .visit = put_box,
                              .context = &drawing};
    for (size_t id = 1; id <= chart->last_thread; id++) {
        drawing.thread = (uint32_t)id;
        view.most_levels = sink->depths ? (uint32_t)map_get(sink->depths, id) : UINT32_MAX;
        if (view.most_levels && trace_filter_has_thread(filter, drawing.thread))
            chart_boxes_walk(chart, drawing.thread, &view, &cache->scales);
    }
    stack_chart_free(&sharp);
}

void stack_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                      const struct cell_sink *sink) {
    draw(cache, filter, (struct drawing){.sink = sink});
}

void stack_waits_layer_read(struct layer_cache *cache, const struct trace_filter *filter,
                            const struct cell_sink *sink) {
    draw(cache, filter, (struct drawing){.sink = sink, .wants_waits = true});
}

struct box_facts stack_layer_find(struct layer_cache *cache, const struct box_question *question) {
    const struct stack_chart *whole = layer_cache_chart(cache);
    if (!whole->blur_ns)
        return box_facts_of(whole, question);
    int64_t reach_ns = whole->blur_ns * MOST_READ;
    struct box_question near = *question;
    if (near.choice == BOX_FIRST)
        near.to_ns = min_i64(near.to_ns, near.from_ns + reach_ns);
    if (near.choice == BOX_LAST)
        near.from_ns = max_i64(near.from_ns, near.to_ns - reach_ns);
    if (near.to_ns - near.from_ns > reach_ns)
        return box_facts_of(whole, question);
    struct trace_filter filter = {near.from_ns - reach_ns, near.to_ns + reach_ns,
                                  .thread = near.thread};
    struct stack_chart sharp;
    struct box_facts facts = box_facts_of(sharp_chart(cache, filter, &sharp), &near);
    stack_chart_free(&sharp);
    if (facts.path && facts.start_ns > filter.from_ns && facts.end_ns < filter.to_ns)
        return facts;
    struct box_facts blurred = box_facts_of(whole, question);
    return facts.path && facts.path != blurred.path ? facts : blurred;
}
