// What is kept of a command buffer: the steps of its zones, whose timestamps it writes each time
// that it runs. A submission resets those queries before it, and copies them out after it.
#pragma once

#include "hooks/linux/vulkan/layer.h"

#pragma GCC visibility push(hidden)

enum { CHUNK_QUERIES = 64 };

struct chunk {
    struct chunk *next;
    VkQueryPool pool;
    uint32_t first;
};

// Where the time of a step comes from.
enum step_time {
    STEP_STAMPED,
    STEP_AS_BEFORE, // the last timestamp on its queue
    STEP_AS_NEXT,   // the next one
    STEP_UNTIMED,   // so its zone is lost
};

// The beginning or the end of a zone. Those of one zone may lie in different buffers.
struct step {
    VkQueryPool pool;
    uint32_t query;
    uint32_t site : WIRE_SITE_BITS,
                    kind : 4,
                    time : 2,
                    is_end : 1; // enum step_kind and enum step_time
};

// Those of enum wire_gpu_kind, and then one more that ends apart from a command buffer's labels.
enum { STEP_OF_QUEUE_LABEL = 8 };

struct commands {
    VkCommandBuffer handle;
    struct command_pool *pool;
    struct commands *next, **link; // in its pool
    bool is_secondary;
    bool has_stamps; // in this recording
    bool is_in_pass, has_had_pass;
    bool bars_stamps;           // at this point
    bool will_suspend;          // at the end of this pass
    uint32_t pipeline_sites[3]; // of those that are bound for drawing, computing and rays
    struct chunk *chunks, *current;
    uint32_t used; // of the current chunk
    struct step *steps;
    uint32_t step_count;
    uint64_t last_group; // of a submission, in which it was
};

struct command_pool {
    struct device *device;
    VkCommandPool handle;
    struct command_pool *next;
    struct commands *buffers;
    const struct family *family;
};

// NULL if it is not timed.
static inline struct commands *commands_of(VkCommandBuffer handle) {
    return handles_find(KEPT_COMMANDS, (uint64_t)handle);
}

// These take NULL too.
void commands_begin_zone(struct commands *commands, enum wire_gpu_kind kind, uint32_t site);
void commands_end_zone(struct commands *commands, enum wire_gpu_kind kind);
// For the events of the macros.
void commands_mark_zone(const struct event *event);
// A timestamp within a pass takes a query for each view.
void commands_see_views(struct device *device, uint32_t mask);
void commands_destroy(struct device *device);

#pragma GCC visibility pop
