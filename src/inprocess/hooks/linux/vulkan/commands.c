// Command pools, command buffers, and their queries.
#include "hooks/linux/vulkan/commands.h"

enum { POOL_CHUNKS = 64, MOST_QUERY_POOLS = 256 };

struct query_pool {
    struct query_pool *next;
    uint32_t number; // from 1
    struct chunk chunks[POOL_CHUNKS];
};

static void add_query_pool(struct device *device) {
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = POOL_CHUNKS * CHUNK_QUERIES};
    uint32_t count = device->query_pools ? device->query_pools->number : 0;
    struct query_pool *pool = count < MOST_QUERY_POOLS ? object_allocate(sizeof *pool) : NULL;
    VkQueryPool handle;
    if (!pool || device->next.CreateQueryPool(device->handle, &info, NULL, &handle) != VK_SUCCESS) {
        object_free(pool);
        return;
    }
    *pool = (struct query_pool){.next = device->query_pools, .number = count + 1};
    device->query_pools = pool;
    for (uint32_t i = POOL_CHUNKS; i--;) {
        pool->chunks[i] = (struct chunk){device->free_chunks, handle, i * CHUNK_QUERIES};
        device->free_chunks = &pool->chunks[i];
    }
}

static struct chunk *take_chunk(struct device *device) {
    lock_take(&device->lock);
    if (!device->free_chunks)
        add_query_pool(device);
    struct chunk *chunk = device->free_chunks;
    if (chunk) {
        device->free_chunks = chunk->next;
        chunk->next = NULL;
    }
    lock_give(&device->lock);
    return chunk;
}

void commands_see_views(struct device *device, uint32_t mask) {
    uint32_t count = (uint32_t)__builtin_popcount(mask),
             seen = __atomic_load_n(&device->most_views, __ATOMIC_RELAXED);
    while (count > seen && !__atomic_compare_exchange_n(&device->most_views, &seen, count, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

// A buffer keeps its chunks from one recording to the next.
static bool stamp(struct commands *commands, struct step *step) {
    struct device *device = commands->pool->device;
    uint32_t views =
        commands->is_in_pass ? __atomic_load_n(&device->most_views, __ATOMIC_RELAXED) : 0;
    uint32_t count = views ? views : 1;
    if (!commands->current || commands->used + count > CHUNK_QUERIES) {
        struct chunk **next = commands->current ? &commands->current->next : &commands->chunks;
        if (!*next && !(*next = take_chunk(device)))
            return false;
        commands->current = *next;
        commands->used = 0;
    }
    step->pool = commands->current->pool;
    step->query = commands->current->first + commands->used;
    commands->used += count;
    device->next.CmdWriteTimestamp(commands->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                   step->pool, step->query);
    return true;
}

static bool reserve_steps(struct commands *commands, uint32_t more) {
    return object_reserve(&commands->steps,
                          ((size_t)commands->step_count + more) * sizeof *commands->steps);
}

// Until its first pass, a buffer may lie between the halves of a suspended one.
static bool may_stamp(const struct commands *commands, const struct step *step) {
    bool is_label = step->kind == WIRE_GPU_GROUP || step->kind == WIRE_GPU_MARKED;
    return !commands->bars_stamps &&
           !(is_label && !commands->has_had_pass && !commands->is_in_pass &&
             __atomic_load_n(&commands->pool->device->suspends_passes, __ATOMIC_RELAXED));
}

// Where no timestamp may be written, a zone reaches out to the nearest ones.
static void add_step(struct commands *commands, struct step step) {
    if (!commands || !reserve_steps(commands, 1))
        return;
    if (commands->has_stamps && !may_stamp(commands, &step))
        step.time = step.is_end ? STEP_AS_NEXT : STEP_AS_BEFORE;
    else
        step.time = commands->has_stamps && stamp(commands, &step) ? STEP_STAMPED : STEP_UNTIMED;
    if (!commands->has_stamps && !commands->step_count)
        hook_note(
            "a Vulkan command buffer may run twice at the same time, on two queues or as a secondary one: "
            "the zones within it have no GPU times");
    commands->steps[commands->step_count++] = step;
}

void commands_begin_zone(struct commands *commands, enum wire_gpu_kind kind, uint32_t site) {
    add_step(commands, (struct step){.site = site, .kind = kind});
}

void commands_end_zone(struct commands *commands, enum wire_gpu_kind kind) {
    add_step(commands, (struct step){.kind = kind, .is_end = true});
}

void commands_mark_zone(const struct event *event) {
    struct commands *commands = commands_of((VkCommandBuffer)event->values[0]);
    if (event->kind == EVENT_GPU_END)
        commands_end_zone(commands, WIRE_GPU_MARKED);
    else if (commands)
        commands_begin_zone(commands, WIRE_GPU_MARKED, weft_hook_site(event->site));
}

// Two runs that overlap would share their queries. On one queue a submission can keep them apart.
VkResult wrapped_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    struct commands *commands = commands_of(handle);
    struct device *device = device_of(handle);
    if (commands) {
        commands->has_stamps =
            !(info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) ||
            (!commands->is_secondary && commands->pool->family->queue_count == 1);
        commands->is_in_pass = commands->is_secondary &&
                               info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
        commands->has_had_pass = commands->bars_stamps = commands->will_suspend = false;
        commands->current = NULL;
        commands->step_count = 0;
        memset(commands->pipeline_sites, 0, sizeof commands->pipeline_sites);
    }
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        commands && commands->is_in_pass && info->pInheritanceInfo
            ? find_in_chain(info->pInheritanceInfo->pNext,
                            VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO)
            : NULL;
    if (rendering)
        commands_see_views(device, rendering->viewMask);
    return device->next.BeginCommandBuffer(handle, info);
}

// A secondary buffer cannot change for as long as the primary one is of use.
void wrapped_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                const VkCommandBuffer *secondaries) {
    struct commands *commands = commands_of(handle);
    for (uint32_t i = 0; commands && i < count; i++) {
        const struct commands *secondary = commands_of(secondaries[i]);
        if (secondary && secondary->step_count && reserve_steps(commands, secondary->step_count)) {
            memcpy(commands->steps + commands->step_count, secondary->steps,
                   secondary->step_count * sizeof *secondary->steps);
            commands->step_count += secondary->step_count;
        }
    }
    device_of(handle)->next.CmdExecuteCommands(handle, count, secondaries);
}

VkResult wrapped_CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkCommandPool *made) {
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateCommandPool(handle, info, allocator, made);
    struct command_pool *pool;
    if (result != VK_SUCCESS || info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT ||
        info->queueFamilyIndex >= MOST_FAMILIES ||
        !device->families[info->queueFamilyIndex].timestamp_bits ||
        !(pool = object_allocate(sizeof *pool)))
        return result;
    lock_take(&device->lock);
    *pool = (struct command_pool){device, *made, device->pools,
                                  .family = &device->families[info->queueFamilyIndex]};
    device->pools = pool;
    lock_give(&device->lock);
    handles_swap(KEPT_POOL, (uint64_t)*made ^ (uintptr_t)device, pool);
    return result;
}

VkResult wrapped_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                        VkCommandBuffer *made) {
    struct device *device = device_of(handle);
    VkResult result = device->next.AllocateCommandBuffers(handle, info, made);
    struct command_pool *pool =
        handles_find(KEPT_POOL, (uint64_t)info->commandPool ^ (uintptr_t)device);
    struct commands *commands;
    for (uint32_t i = 0; result == VK_SUCCESS && pool && i < info->commandBufferCount &&
                         (commands = object_allocate(sizeof *commands));
         i++) {
        *commands =
            (struct commands){made[i], pool, pool->buffers, &pool->buffers,
                              .is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY};
        if (pool->buffers)
            pool->buffers->link = &commands->next;
        pool->buffers = commands;
        handles_swap(KEPT_COMMANDS, (uint64_t)made[i], commands);
    }
    return result;
}

static void forget_buffer(struct commands *commands) {
    struct device *device = commands->pool->device;
    handles_swap(KEPT_COMMANDS, (uint64_t)commands->handle, NULL);
    forget_name(VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)commands->handle);
    if ((*commands->link = commands->next))
        commands->next->link = commands->link;
    lock_take(&device->lock);
    for (struct chunk *chunk; (chunk = commands->chunks); device->free_chunks = chunk) {
        commands->chunks = chunk->next;
        chunk->next = device->free_chunks;
    }
    lock_give(&device->lock);
    object_free(commands->steps);
    object_free(commands);
}

void wrapped_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                const VkCommandBuffer *freed) {
    for (uint32_t i = 0; i < count; i++)
        if (commands_of(freed[i]))
            forget_buffer(commands_of(freed[i]));
    device_of(handle)->next.FreeCommandBuffers(handle, pool, count, freed);
}

static void forget_pool(struct command_pool *pool) {
    struct device *device = pool->device;
    handles_swap(KEPT_POOL, (uint64_t)pool->handle ^ (uintptr_t)device, NULL);
    while (pool->buffers)
        forget_buffer(pool->buffers);
    lock_take(&device->lock);
    struct command_pool **link = &device->pools;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
    lock_give(&device->lock);
    object_free(pool);
}

void wrapped_DestroyCommandPool(VkDevice handle, VkCommandPool destroyed,
                                const VkAllocationCallbacks *allocator) {
    struct device *device = device_of(handle);
    struct command_pool *pool = handles_find(KEPT_POOL, (uint64_t)destroyed ^ (uintptr_t)device);
    if (pool)
        forget_pool(pool);
    device->next.DestroyCommandPool(handle, destroyed, allocator);
}

void commands_destroy(struct device *device) {
    while (device->pools)
        forget_pool(device->pools);
    for (struct query_pool *pool; (pool = device->query_pools); object_free(pool)) {
        device->query_pools = pool->next;
        device->next.DestroyQueryPool(device->handle, pool->chunks->pool, NULL);
    }
}
