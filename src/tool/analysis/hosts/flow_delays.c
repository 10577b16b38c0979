// A flow's first step precedes its others, and its last follows them, on whichever host they are.
#include "analysis/hosts/delays.h"
#include "analysis/numbering.h"
#include "base/array.h"
#include "base/map.h"
#include "base/numbers.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_FLOWS = 1 << 19 };

struct flow_end {
    uint32_t host, count;
    int64_t time_ns;
};

struct known_flow {
    struct flow_end first, last;
};

struct gathering {
    struct delays *delays;
    uint64_t stride; // only flows whose key is a multiple of it are kept
    struct map numbers;
    ARRAY(struct known_flow) flows;
};

static void add_end(struct gathering *gathering, uint64_t key, uint32_t step,
                    struct flow_end here) {
    if (step != TRACE_STEP_FIRST && step != TRACE_STEP_LAST)
        return;
    size_t number = number_key(&gathering->numbers, key);
    ARRAY_EXTEND(&gathering->flows, number + 1);
    struct known_flow *flow = &gathering->flows.items[number];
    struct flow_end *end = step == TRACE_STEP_FIRST ? &flow->first : &flow->last;
    here.count += end->count;
    *end = here;
}

static void add_delay(struct delays *delays, struct flow_end from, struct flow_end to) {
    if (from.count && to.count)
        *delay_between(delays, from.host, to.host) =
            fmin(*delay_between(delays, from.host, to.host), (double)(to.time_ns - from.time_ns));
}

// Of an id that was used twice it is not known which steps belong together.
static void add_step(struct gathering *gathering, uint64_t key, uint32_t step,
                     struct flow_end here) {
    (void)step;
    uint64_t number = map_get(&gathering->numbers, key);
    const struct known_flow *flow = number ? &gathering->flows.items[number - 1] : NULL;
    if (flow && flow->first.count <= 1 && flow->last.count <= 1) {
        add_delay(gathering->delays, flow->first, here);
        add_delay(gathering->delays, here, flow->last);
    }
}

static void walk(struct gathering *gathering, const struct merge_part *parts, size_t count,
                 void (*visit)(struct gathering *, uint64_t key, uint32_t step,
                               struct flow_end here)) {
    for (const struct merge_part *part = parts; part < parts + count; part++) {
        struct trace_rows *rows = trace_rows_open(part->trace, TRACE_FLOW_STEPS, &TRACE_EVERYTHING);
        for (const struct trace_flow_step *row; (row = trace_rows_next(rows));) {
            const char *name = trace_site(part->trace, row->site)->name;
            uint64_t key =
                XXH3_64bits_withSeed(&row->id, sizeof row->id, XXH3_64bits(name, strlen(name)));
            if (key % gathering->stride == 0)
                visit(gathering, key, row->step,
                      (struct flow_end){part->host, 1, part->start_ns + row->time_ns});
        }
        trace_rows_close(rows);
    }
}

void delays_add_flows(struct delays *delays, const struct merge_part *parts, size_t count) {
    uint64_t steps = 0;
    for (size_t i = 0; i < count; i++)
        steps += trace_row_count(parts[i].trace, TRACE_FLOW_STEPS);
    struct gathering gathering = {.delays = delays, .stride = 1 + steps / MOST_FLOWS};
    walk(&gathering, parts, count, add_end);
    walk(&gathering, parts, count, add_step);
    map_free(&gathering.numbers);
    ARRAY_FREE(&gathering.flows);
}
