// What is kept of a queue, and the objects with which its work is timed.
#pragma once

#include "hooks/linux/vulkan/timeline.h"

#pragma GCC visibility push(hidden)

enum { MOST_BRACKETS = 4096 };

// Two command buffers of weft's, which run before and after some of the program's.
struct bracket {
    struct bracket *next;
    VkCommandBuffer before, after;
    uint32_t first_query; // of two
    VkFence fence;        // or null
    bool is_fenced;       // then its fence tells of the earlier ones too
};

struct queue {
    struct queue *next; // of its device
    struct device *device;
    VkQueue handle;
    uint32_t family, index;
    bool lock; // for the rest
    enum { QUEUE_UNTRIED, QUEUE_TIMED, QUEUE_UNTIMED } state;
    VkCommandPool pool;
    VkQueryPool queries;
    VkBuffer stamps;
    VkDeviceMemory memory;
    struct bracket *oldest, *newest, *idle; // the first two are among those that may be running
    uint32_t bracket_count, unfenced;
    uint32_t submissions;
    struct timeline timeline;
    void *batches, *buffers; // room for what is submitted
};

// With its lock taken. NULL if it cannot be timed.
struct queue *queue_take(VkQueue handle);
// It counts as running from now on. NULL if there is none to be had.
struct bracket *queue_add_bracket(struct queue *queue);
// After a submission: now and then, asks to be told when the brackets so far have run.
void queue_fence_brackets(struct queue *queue);

// After a call with that result, which it returns: records the zones whose times have come.
VkResult queues_collect(struct device *device, VkResult result);
void queues_rename(VkQueue handle, const char *name);
void queues_destroy(struct device *device);

#pragma GCC visibility pop
