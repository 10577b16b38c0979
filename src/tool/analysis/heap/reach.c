#include "analysis/heap/reach.h"

#include "analysis/own_code.h"
#include "patterns/gl_names.h"

#include <string.h>

static bool is_device_memory(const struct trace *trace, const struct trace_allocation *block) {
    return strcmp(trace_pool(trace, block->pool)->name, VULKAN_MEMORY_POOL) == 0;
}

enum trace_reach block_reach(const struct trace *trace, const struct trace_allocation *block,
                             struct map *cache) {
    if (is_device_memory(trace, block))
        return REACH_UNKNOWN;
    if (block->reach != REACH_LOST)
        return block->reach;
    enum trace_reach reach = (enum trace_reach)map_get(cache, block->stack);
    if (!reach) {
        reach = stack_is_loaders_own(trace, block->stack) ? REACH_REACHABLE : REACH_LOST;
        map_put(cache, block->stack, reach);
    }
    return reach;
}

const char *why_unscanned(const struct trace *trace, uint32_t process,
                          const struct trace_allocation *block) {
    const struct trace_process *row = trace_process(trace, process);
    if (is_device_memory(trace, block))
        return "no scan can tell of device memory, to which the driver has pointers too";
    if (block->reach == REACH_UNKNOWN)
        return "their addresses are not in the process's memory";
    if (row->ending == TRACE_KILLED)
        return "the process was killed";
    if (row->ending == TRACE_STILL_RUNNING)
        return "the process still ran when the trace ended";
    if (*row->unscanned)
        return row->unscanned;
    if (trace_is_of_windows(trace))
        return "there is no scan on Windows";
    if (!trace_info(trace, "heap", 0))
        return "the scan needs --heap";
    for (uint32_t id = trace_last_id(trace, TRACE_POOLS); id; id--)
        if (trace_pool(trace, id)->sample_bytes)
            return "the heap was sampled";
    if (trace_warning(trace, 0))
        return "the file is not whole";
    return "the process did not end by libc's exit or _exit, or an older weft recorded it";
}
