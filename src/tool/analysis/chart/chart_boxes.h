// A thread's flame chart at a given grain. Slices that are wide enough to see keep their edges. The
// others are taken a few grains at a time, and give the path that had most of that time.
#pragma once

#include "analysis/chart/stack_chart.h"

enum { CHART_GRAINS_PER_STEP = 4 };

enum box_kind {
    BOX_OF_FUNCTION,
    BOX_MIXED,   // the function above made calls, of which none stands out
    BOX_WAITING, // the thread was mostly off the CPU; it has no depth
};

struct chart_box {
    enum box_kind kind;
    uint32_t depth;
    uint32_t function; // an index of the paths' `functions`
    int64_t from_ns, to_ns;
};

struct chart_view {
    int64_t from_ns, to_ns;
    unsigned shift;       // log2 of the grain
    uint32_t most_levels; // deeper boxes are not wanted
    void (*visit)(void *context, const struct chart_box *box);
    void *context;
};

// Where paths are weighed against each other. Zero-initialised it is ready.
struct path_scales {
    ARRAY(struct path_scale) by_path;
    ARRAY(uint32_t) used;
};

// Takes time in proportion to the number of grains, however many slices there are.
void chart_boxes_walk(const struct stack_chart *chart, uint32_t thread,
                      const struct chart_view *view, struct path_scales *scales);

// Which depths tell the most. All three count levels.
struct chart_shape {
    uint32_t trunk; // nearly all of its stacks start with the same so many
    uint32_t usual; // few have more outside the kernel
    uint32_t most;
};

struct chart_shape chart_shape_of(const struct stack_chart *chart, uint32_t thread,
                                  struct path_scales *scales);

void path_scales_free(struct path_scales *scales);
