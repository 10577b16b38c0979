// Which tables there are, and in what order they are listed.
#include "base/memory.h"
#include "tables/default_table.h"

#include <pthread.h>
#include <strings.h>

extern const struct table allocations_table, calls_table, counters_table, cpu_runs_table,
    flows_table, frames_table, gl_frames_table, gpu_zones_table, info_table, io_calls_table,
    lock_waits_table, losses_table, modules_table, processes_table, samples_table, stacks_table,
    stalls_table, threads_table, waits_table;
extern const struct table frame_images_table, labels_table;

// A default table need not be named here. It then comes last.
static const struct {
    const struct table *by_hand;
    enum trace_table by_default;
} order[] = {
    {.by_hand = &processes_table},    {.by_hand = &threads_table},
    {.by_hand = &zones_table},        {.by_hand = &frames_table},
    {.by_hand = &frame_images_table}, {.by_hand = &counters_table},
    {.by_default = TRACE_MESSAGES},   {.by_default = TRACE_FIBER_RUNS},
    {.by_default = TRACE_SPANS},      {.by_hand = &flows_table},
    {.by_hand = &samples_table},      {.by_hand = &waits_table},
    {.by_hand = &cpu_runs_table},     {.by_hand = &lock_waits_table},
    {.by_hand = &io_calls_table},     {.by_default = TRACE_WAKES},
    {.by_hand = &stacks_table},       {.by_hand = &allocations_table},
    {.by_hand = &calls_table},        {.by_hand = &gl_frames_table},
    {.by_hand = &gpu_zones_table},    {.by_default = TRACE_LOADS},
    {.by_hand = &modules_table},      {.by_default = TRACE_UNSAMPLED_TIME},
    {.by_hand = &stalls_table},       {.by_hand = &losses_table},
    {.by_hand = &info_table},         {.by_hand = &labels_table},
};

static struct table defaults[TRACE_TABLE_LIMIT];
static const struct table *list[COUNT_OF(order) + TRACE_TABLE_LIMIT + 1];

static const struct table *make_default(enum trace_table id) {
    defaults[id] =
        default_table(id, memory_zeroed(schema_of(id)->field_count, sizeof(struct table_column)));
    return &defaults[id];
}

static void make_list(void) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(order); i++)
        list[count++] = order[i].by_hand ? order[i].by_hand : make_default(order[i].by_default);
    for (enum trace_table id = 0; id < TRACE_TABLE_LIMIT; id++)
        if (schema_of(id) && schema_of(id)->purpose && !defaults[id].name)
            list[count++] = make_default(id);
}

const struct table *const *table_list(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_list);
    return list;
}

const struct table *table_named(const char *name) {
    const struct table *const *table = table_list();
    while (*table && strcasecmp((*table)->name, name) != 0)
        table++;
    return *table;
}
