// vulkan_compute SCENE: dispatches, on which the mock driver spends a microsecond for each group.
#include <pthread.h>
#include <unistd.h>
#include <weft.h>

#include "vulkan_setup.h"

enum { THREADS = 3, ROUNDS = 40 };

struct worker {
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkPipeline pipeline;
    VkPipelineLayout layout;
    uint32_t groups;
};

static struct worker open_worker(VkDevice device, uint32_t queue) {
    struct worker worker = {
        .device = device, .pool = new_pool(device), .layout = empty_layout(device)};
    vkGetDeviceQueue(device, 0, queue, &worker.queue);
    VkComputePipelineCreateInfo info =
        INFO(COMPUTE_PIPELINE_CREATE_INFO, .layout = worker.layout,
             .stage = INFO(PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                           .module = load_shader(device, "comp.spv"), .pName = "main"));
    CHECK(vkCreateComputePipelines(device, NULL, 1, &info, NULL, &worker.pipeline));
    vkDestroyShaderModule(device, info.stage.module, NULL);
    name_object(device, VK_OBJECT_TYPE_PIPELINE, worker.pipeline, "blur");
    return worker;
}

static void close_worker(const struct worker *worker) {
    vkQueueWaitIdle(worker->queue);
    vkDestroyCommandPool(worker->device, worker->pool, NULL);
    vkDestroyPipeline(worker->device, worker->pipeline, NULL);
    vkDestroyPipelineLayout(worker->device, worker->layout, NULL);
}

static VkCommandBuffer record(const struct worker *worker, VkCommandBufferUsageFlags flags,
                              bool is_secondary, uint32_t groups) {
    VkCommandBufferInheritanceInfo inherited = INFO(COMMAND_BUFFER_INHERITANCE_INFO);
    VkCommandBuffer commands =
        begin_commands(worker->device, worker->pool, flags, is_secondary ? &inherited : NULL);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, worker->pipeline);
    begin_label(commands, "post");
    vkCmdDispatch(commands, groups, 1, 1);
    {
        WEFT_VULKAN_ZONE(commands, "marked");
        vkCmdDispatch(commands, groups, 1, 1);
    }
    CmdEndDebugUtilsLabelEXT(commands);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

// One buffer, recorded once and submitted often.
static void *repeat(void *argument) {
    const struct worker *worker = argument;
    VkCommandBuffer commands = record(worker, 0, false, worker->groups);
    VkFence fence = new_fence(worker->device, 0);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(submit(worker->queue, 1, &commands, fence));
        CHECK(vkWaitForFences(worker->device, 1, &fence, true, UINT64_MAX));
        CHECK(vkResetFences(worker->device, 1, &fence));
    }
    vkDestroyFence(worker->device, fence, NULL);
    return NULL;
}

// Where a device has too few queues, each thread gets a device.
static void threads(void) {
    struct worker workers[THREADS];
    pthread_t ids[THREADS];
    bool shares = most_queues >= THREADS;
    for (uint32_t i = 0; i < THREADS; i++) {
        VkDevice device =
            i && shares ? workers[0].device : open_device(shares ? THREADS : 1, NULL, false);
        workers[i] = open_worker(device, shares ? i : 0);
        workers[i].groups = 100 * (i + 1);
        name_object(device, VK_OBJECT_TYPE_QUEUE, workers[i].queue,
                    (const char *[]){"first", "second", "third"}[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&ids[i], NULL, repeat, &workers[i]);
    for (int i = THREADS; i--;) {
        pthread_join(ids[i], NULL);
        close_worker(&workers[i]);
        if (!i || !shares)
            vkDestroyDevice(workers[i].device, NULL);
    }
}

// It is pending many times over, and twice in each batch.
static void simultaneous(const struct worker *worker) {
    VkCommandBuffer commands =
        record(worker, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, false, 100);
    for (int i = 0; i < ROUNDS; i++)
        CHECK(submit(worker->queue, 2, (VkCommandBuffer[]){commands, commands}, NULL));
}

static void secondary(const struct worker *worker) {
    VkCommandBuffer parts[] = {record(worker, 0, true, 100), record(worker, 0, true, 200)};
    VkCommandBuffer commands = begin_commands(worker->device, worker->pool, 0, NULL);
    name_object(worker->device, VK_OBJECT_TYPE_COMMAND_BUFFER, commands, "both");
    vkCmdExecuteCommands(commands, 2, parts);
    CHECK(vkEndCommandBuffer(commands));
    for (int i = 0; i < ROUNDS; i++) {
        QueueBeginDebugUtilsLabelEXT(
            worker->queue,
            &(VkDebugUtilsLabelEXT)INFO(DEBUG_UTILS_LABEL_EXT, .pLabelName = "step"));
        CHECK(submit(worker->queue, 1, &commands, NULL));
        QueueEndDebugUtilsLabelEXT(worker->queue);
        CHECK(vkQueueWaitIdle(worker->queue));
    }
}

// All its submissions return while the first, of two seconds, is still under way.
static void ahead(const struct worker *worker) {
    VkFence fence = new_fence(worker->device, 0);
    for (int i = 0; i < ROUNDS; i++) {
        VkCommandBuffer commands = record(worker, 0, false, i ? 1 : 1000 * 1000);
        CHECK(submit(worker->queue, 1, &commands, i ? NULL : fence));
    }
    printf("status %d\n", vkGetFenceStatus(worker->device, fence));
    vkQueueWaitIdle(worker->queue);
    vkDestroyFence(worker->device, fence, NULL);
}

static void crowded(const struct worker *worker) {
    VkCommandBuffer commands = begin_commands(worker->device, worker->pool, 0, NULL);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, worker->pipeline);
    for (int i = 0; i < 70000; i++)
        vkCmdDispatch(commands, 1, 1, 1);
    CHECK(vkEndCommandBuffer(commands));
    CHECK(submit(worker->queue, 1, &commands, NULL));
}

static void until_lost(const struct worker *worker) {
    VkCommandBuffer commands = record(worker, 0, false, 100);
    for (int i = 0; i < ROUNDS; i++) {
        VkResult submitted = submit(worker->queue, 1, &commands, NULL);
        printf("%d %d\n", submitted, vkQueueWaitIdle(worker->queue));
    }
}

__attribute__((noinline)) static VkDeviceMemory load_texture(VkDevice device, VkDeviceSize bytes) {
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(
        device, &(VkMemoryAllocateInfo)INFO(MEMORY_ALLOCATE_INFO, .allocationSize = bytes), NULL,
        &memory));
    return memory;
}

int main(int count, char **arguments) {
    const char *scene = count > 1 ? arguments[1] : "";
    open_instance(false);
    if (strcmp(scene, "threads") == 0) {
        threads();
    } else if (strcmp(scene, "leak") == 0) {
        VkDevice device = open_device(1, NULL, false);
        vkFreeMemory(device, load_texture(device, 4096), NULL);
        load_texture(device, 1 << 20);
        return 0;
    } else {
        struct worker worker =
            open_worker(open_device(count > 2 ? (uint32_t)atoi(arguments[2]) : 1, NULL, false), 0);
        (strcmp(scene, "simultaneous") == 0 ? simultaneous
         : strcmp(scene, "secondary") == 0  ? secondary
         : strcmp(scene, "crowded") == 0    ? crowded
         : strcmp(scene, "ahead") == 0      ? ahead
                                            : until_lost)(&worker);
        close_worker(&worker);
        vkDestroyDevice(worker.device, NULL);
    }
    vkDestroyInstance(instance, NULL);
}
