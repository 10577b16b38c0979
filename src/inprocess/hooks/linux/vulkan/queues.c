#include "hooks/linux/vulkan/queues.h"

#include "hooks/calls/gl_windows.h"

enum { BRACKETS_PER_FENCE = 16 };

static void name_queue(struct queue *queue, const char *name) {
    char family[WINDOW_NAME_BYTES], plain[WINDOW_NAME_BYTES];
    name = name ? name
                : numbered_name(plain, numbered_name(family, "queue", ' ', queue->family), '.',
                                queue->index);
    queue->timeline.site = weft_hook_site(
        &(struct weft_site){.name = name,
                            .function = queue->device->name,
                            .file = queue->device->is_software ? SOFTWARE_RENDERER : NULL});
}

static void see_queue(struct device *device, VkQueue handle, uint32_t family, uint32_t index) {
    static uint32_t count;
    lock_take(&device->lock);
    struct queue *queue = handle && !handles_find(KEPT_QUEUE, (uint64_t)handle)
                              ? object_allocate(sizeof *queue)
                              : NULL;
    if (queue) {
        *queue = (struct queue){
            device->queues,
            device,
            handle,
            family,
            index,
            .timeline = {
                device, WIRE_VULKAN_CONTEXT | __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED),
                .bits = family < MOST_FAMILIES ? device->families[family].timestamp_bits : 0}};
        name_queue(queue, NULL);
        handles_swap(KEPT_QUEUE, (uint64_t)handle, queue);
        __atomic_store_n(&device->queues, queue, __ATOMIC_RELEASE);
    }
    lock_give(&device->lock);
}

void wrapped_GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *queue) {
    struct device *device = device_of(handle);
    device->next.GetDeviceQueue(handle, family, index, queue);
    see_queue(device, *queue, family, index);
}

void wrapped_GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *queue) {
    struct device *device = device_of(handle);
    device->next.GetDeviceQueue2(handle, info, queue);
    see_queue(device, *queue, info->queueFamilyIndex, info->queueIndex);
}

void queues_rename(VkQueue handle, const char *name) {
    struct queue *queue = handles_find(KEPT_QUEUE, (uint64_t)handle);
    if (!queue)
        return;
    lock_take(&queue->lock);
    name_queue(queue, name);
    lock_give(&queue->lock);
}

// Memory that the CPU caches is far quicker to read.
static uint32_t memory_type_among(const struct device *device, uint32_t allowed) {
    enum { NEEDED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT };
    for (uint32_t wanted = NEEDED | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, round = 0; round < 2;
         round++, wanted = NEEDED)
        for (uint32_t i = 0; i < device->memory.memoryTypeCount; i++)
            if (allowed >> i & 1 &&
                (device->memory.memoryTypes[i].propertyFlags & wanted) == wanted)
                return i;
    return 0;
}

static bool make_stamps(struct queue *queue) {
    const struct device *device = queue->device;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = TIMELINE_STEPS * sizeof(uint64_t),
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (device->next.CreateBuffer(device->handle, &info, NULL, &queue->stamps) != VK_SUCCESS) {
        queue->stamps = VK_NULL_HANDLE;
        return false;
    }
    VkMemoryRequirements needs;
    device->next.GetBufferMemoryRequirements(device->handle, queue->stamps, &needs);
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size,
                                   memory_type_among(device, needs.memoryTypeBits)};
    if (device->next.AllocateMemory(device->handle, &memory, NULL, &queue->memory) != VK_SUCCESS) {
        queue->memory = VK_NULL_HANDLE;
        return false;
    }
    return device->next.BindBufferMemory(device->handle, queue->stamps, queue->memory, 0) ==
               VK_SUCCESS &&
           device->next.MapMemory(device->handle, queue->memory, 0, VK_WHOLE_SIZE, 0,
                                  (void **)&queue->timeline.stamps) == VK_SUCCESS;
}

static bool prepare(struct queue *queue) {
    const struct device *device = queue->device;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT |
                                        VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                    queue->family};
    VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = 2 * MOST_BRACKETS};
    if (device->next.CreateCommandPool(device->handle, &pool, NULL, &queue->pool) != VK_SUCCESS) {
        queue->pool = VK_NULL_HANDLE;
        return false;
    }
    if (device->next.CreateQueryPool(device->handle, &queries, NULL, &queue->queries) !=
        VK_SUCCESS) {
        queue->queries = VK_NULL_HANDLE;
        return false;
    }
    return make_stamps(queue) &&
           (queue->timeline.steps = weft_hook_map(TIMELINE_STEPS * sizeof *queue->timeline.steps));
}

struct queue *queue_take(VkQueue handle) {
    struct queue *queue = handles_find(KEPT_QUEUE, (uint64_t)handle);
    if (!queue || __atomic_load_n(&queue->device->is_lost, __ATOMIC_RELAXED))
        return NULL;
    lock_take(&queue->lock);
    if (queue->state == QUEUE_UNTRIED) {
        queue->state = queue->timeline.bits && prepare(queue) ? QUEUE_TIMED : QUEUE_UNTIMED;
        if (queue->state == QUEUE_UNTIMED)
            hook_note(queue->timeline.bits
                          ? "there is no memory to time a Vulkan queue"
                          : "a Vulkan queue has no GPU times: it has no timestamps, can neither "
                            "draw nor compute, or belongs to a group of devices");
    }
    if (queue->state == QUEUE_TIMED)
        return queue;
    lock_give(&queue->lock);
    return NULL;
}

static void reclaim_brackets(struct queue *queue) {
    const struct device *device = queue->device;
    struct bracket *last = queue->oldest;
    while (last && !last->is_fenced)
        last = last->next;
    if (!last || device->next.GetFenceStatus(device->handle, last->fence) != VK_SUCCESS ||
        device->next.ResetFences(device->handle, 1, &last->fence) != VK_SUCCESS)
        return;
    last->is_fenced = false;
    queue->idle = queue->oldest;
    queue->oldest = last->next;
    last->next = NULL;
}

// The loader has not seen its buffers, so they lack the table that other layers go by.
static struct bracket *new_bracket(struct queue *queue) {
    const struct device *device = queue->device;
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                        queue->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 2};
    VkCommandBuffer buffers[2];
    struct bracket *bracket =
        queue->bracket_count < MOST_BRACKETS ? object_allocate(sizeof *bracket) : NULL;
    if (!bracket ||
        device->next.AllocateCommandBuffers(device->handle, &info, buffers) != VK_SUCCESS) {
        object_free(bracket);
        return NULL;
    }
    device->adopt(device->handle, buffers[0]);
    device->adopt(device->handle, buffers[1]);
    *bracket = (struct bracket){
        .before = buffers[0], .after = buffers[1], .first_query = 2 * queue->bracket_count++};
    return bracket;
}

struct bracket *queue_add_bracket(struct queue *queue) {
    if (!queue->idle)
        reclaim_brackets(queue);
    struct bracket *bracket = queue->idle ? queue->idle : new_bracket(queue);
    if (!bracket)
        return NULL;
    queue->idle = bracket->next;
    bracket->next = NULL;
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = bracket;
    queue->unfenced++;
    return queue->newest = bracket;
}

void queue_fence_brackets(struct queue *queue) {
    static const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const struct device *device = queue->device;
    struct bracket *last = queue->newest;
    if (queue->unfenced < BRACKETS_PER_FENCE)
        return;
    if (!last->fence &&
        device->next.CreateFence(device->handle, &info, NULL, &last->fence) != VK_SUCCESS)
        last->fence = VK_NULL_HANDLE;
    if (last->fence &&
        device->next.QueueSubmit(queue->handle, 0, NULL, last->fence) == VK_SUCCESS) {
        last->is_fenced = true;
        queue->unfenced = 0;
    }
}

// Whoever has a queue's lock is about to collect.
VkResult queues_collect(struct device *device, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST && times_gpu() &&
        !__atomic_exchange_n(&device->is_lost, true, __ATOMIC_RELAXED))
        hook_note("a Vulkan device was lost, so it has no further GPU times");
    for (struct queue *queue = __atomic_load_n(&device->queues, __ATOMIC_ACQUIRE);
         queue && !__atomic_load_n(&device->is_lost, __ATOMIC_RELAXED); queue = queue->next) {
        if (lock_try(&queue->lock)) {
            timeline_collect(&queue->timeline);
            lock_give(&queue->lock);
        }
    }
    return result;
}

VkResult wrapped_QueueWaitIdle(VkQueue handle) {
    struct device *device = device_of(handle);
    return queues_collect(device, device->next.QueueWaitIdle(handle));
}

VkResult wrapped_DeviceWaitIdle(VkDevice handle) {
    struct device *device = device_of(handle);
    return queues_collect(device, device->next.DeviceWaitIdle(handle));
}

VkResult wrapped_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                               uint64_t timeout) {
    struct device *device = device_of(handle);
    return queues_collect(device, device->next.WaitForFences(handle, count, fences, all, timeout));
}

VkResult wrapped_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                uint64_t timeout) {
    struct device *device = device_of(handle);
    return queues_collect(device, device->next.WaitSemaphores(handle, info, timeout));
}

static void destroy_brackets(const struct device *device, struct bracket *first) {
    for (struct bracket *bracket; (bracket = first); object_free(bracket)) {
        first = bracket->next;
        device->next.DestroyFence(device->handle, bracket->fence, NULL);
    }
}

// The program's own work is over, as Vulkan demands, but a fence of weft's may have followed it.
void queues_destroy(struct device *device) {
    if (device->queues)
        queues_collect(device, device->next.DeviceWaitIdle(device->handle));
    for (struct queue *queue; (queue = device->queues); object_free(queue)) {
        device->queues = queue->next;
        handles_swap(KEPT_QUEUE, (uint64_t)queue->handle, NULL);
        destroy_brackets(device, queue->oldest);
        destroy_brackets(device, queue->idle);
        device->next.DestroyCommandPool(device->handle, queue->pool, NULL);
        device->next.DestroyQueryPool(device->handle, queue->queries, NULL);
        device->next.DestroyBuffer(device->handle, queue->stamps, NULL);
        device->next.FreeMemory(device->handle, queue->memory, NULL);
        if (queue->timeline.steps)
            weft_hook_unmap(queue->timeline.steps, TIMELINE_STEPS * sizeof *queue->timeline.steps);
        object_free(queue->batches);
        object_free(queue->buffers);
    }
}
