// A Vulkan driver with three queues and an odd clock: 36 bits of 52.08 ns, which wrap 20 ms after
// the first submission. A dispatch takes exactly a microsecond for each group, a pipeline 60 ms to
// compile. It aborts on a misuse of queries. MOCK_VULKAN may hold these words:
//
//   uncalibrated  its clock cannot be read
//   untimed       it has no timestamps
//   lost          the device is lost in the tenth submission of the program's
//   vsync         an image can be acquired every 20 ms
#define VK_NO_PROTOTYPES
#include <assert.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vk_icd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): Vulkan sets them

enum { QUEUES = 3, BITS = 36, MS = 1000 * 1000 };
static const float tick_ns = 52.08f;

struct query {
    enum { UNDEFINED, RESET, WRITTEN } state;
    uint64_t ticks;
};

struct command {
    enum { WORK, STAMP, CLEAR, COPY, CALL, SIGNAL } kind;
    void *object;
    uint64_t count;
    uint64_t *out;
};

struct VkCommandBuffer_T {
    VK_LOADER_DATA loader;
    uint32_t count;
    struct command *commands;
};

struct VkQueue_T {
    VK_LOADER_DATA loader;
    struct {
        struct command command;
        int64_t submitted_ns;
    } work[4096];
    uint32_t added, done;
    int64_t now_ns; // of the GPU, which the thread then waits for
};

struct VkBuffer_T {
    VkDeviceSize bytes;
    char *memory;
};

static struct VkQueue_T queues[QUEUES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int64_t wrap_ns;
static bool is_lost;

static bool has(const char *word) {
    const char *words = getenv("MOCK_VULKAN");
    return words && strstr(words, word);
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void sleep_until(int64_t ns) {
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                           &(struct timespec){ns / MS / 1000, ns % (1000L * MS)}, NULL))
        continue;
}

static uint64_t ticks_at(int64_t ns) {
    return (uint64_t)(int64_t)((double)(ns - wrap_ns) / tick_ns) & ((UINT64_C(1) << BITS) - 1);
}

static void *new_handle(size_t bytes) {
    void *handle = calloc(1, bytes);
    set_loader_magic_value(handle);
    return handle;
}

static void execute(VkQueue queue, struct command command) {
    struct query *queries = command.object;
    switch (command.kind) {
    case WORK:
        queue->now_ns += (int64_t)command.count * 1000;
        break;
    case STAMP:
        assert(queries->state == RESET);
        *queries = (struct query){WRITTEN, ticks_at(queue->now_ns)};
        break;
    case CLEAR:
        for (uint64_t i = 0; i < command.count; i++)
            queries[i].state = RESET;
        break;
    case COPY:
        sleep_until(queue->now_ns);
        for (uint64_t i = 0; i < command.count; i++) {
            assert(queries[i].state == WRITTEN);
            __atomic_store_n(&command.out[i], queries[i].ticks, __ATOMIC_RELEASE);
        }
        break;
    case CALL:
        for (uint32_t i = 0; i < ((VkCommandBuffer)command.object)->count; i++)
            execute(queue, ((VkCommandBuffer)command.object)->commands[i]);
        break;
    case SIGNAL:
        sleep_until(queue->now_ns);
        if (command.object)
            __atomic_store_n((bool *)command.object, true, __ATOMIC_RELEASE);
    }
}

static void *run_queue(void *argument) {
    VkQueue queue = argument;
    for (pthread_mutex_lock(&lock);; pthread_cond_broadcast(&changed)) {
        while (queue->done == queue->added)
            pthread_cond_wait(&changed, &lock);
        pthread_mutex_unlock(&lock);
        if (queue->now_ns < queue->work[queue->done].submitted_ns)
            queue->now_ns = queue->work[queue->done].submitted_ns;
        execute(queue, queue->work[queue->done].command);
        pthread_mutex_lock(&lock);
        queue->done++;
    }
    return NULL;
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                            VkFence fence) {
    static int submissions;
    pthread_mutex_lock(&lock);
    bool was_lost = is_lost;
    int64_t time_ns = now_ns();
    wrap_ns = wrap_ns ? wrap_ns : time_ns + 20L * MS;
    is_lost |= count && ++submissions == 10 && has("lost");
    for (uint32_t i = 0; !is_lost && i <= count; i++)
        for (uint32_t j = 0; j < (i < count ? batches[i].commandBufferCount : 1); j++) {
            queue->work[queue->added].submitted_ns = time_ns;
            queue->work[queue->added++].command =
                i < count ? (struct command){.kind = CALL, batches[i].pCommandBuffers[j]}
                          : (struct command){.kind = SIGNAL, fence};
        }
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return was_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult QueueWaitIdle(VkQueue queue) {
    pthread_mutex_lock(&lock);
    while (queue->done < queue->added)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

static VkResult DeviceWaitIdle(VkDevice device) {
    for (int i = 1; i < QUEUES; i++)
        QueueWaitIdle(&queues[i]);
    return QueueWaitIdle(queues);
}

static VkResult GetFenceStatus(VkDevice device, VkFence fence) {
    return is_lost                                            ? VK_ERROR_DEVICE_LOST
           : __atomic_load_n((bool *)fence, __ATOMIC_ACQUIRE) ? VK_SUCCESS
                                                              : VK_NOT_READY;
}

static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                              uint64_t timeout) {
    pthread_mutex_lock(&lock);
    while (GetFenceStatus(device, *fences) == VK_NOT_READY)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return GetFenceStatus(device, *fences);
}

static VkResult ResetFences(VkDevice device, uint32_t count, const VkFence *fences) {
    *(bool *)*fences = false;
    return VK_SUCCESS;
}

static VkResult CreateFence(VkDevice device, const VkFenceCreateInfo *info, const void *allocator,
                            bool **fence) {
    *(*fence = malloc(1)) = info->flags & VK_FENCE_CREATE_SIGNALED_BIT;
    return VK_SUCCESS;
}

static void add(VkCommandBuffer buffer, struct command command) {
    if (!(buffer->count & (buffer->count + 1)))
        buffer->commands = realloc(buffer->commands, 2 * (buffer->count + 1UL) * sizeof command);
    buffer->commands[buffer->count++] = command;
}

static void CmdDispatch(VkCommandBuffer buffer, uint32_t groups) {
    add(buffer, (struct command){.kind = WORK, .count = groups});
}

static void CmdWriteTimestamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage,
                              struct query *pool, uint32_t query) {
    assert(!has("untimed"));
    add(buffer, (struct command){.kind = STAMP, pool + query});
}

static void CmdResetQueryPool(VkCommandBuffer buffer, struct query *pool, uint32_t first,
                              uint32_t count) {
    add(buffer, (struct command){.kind = CLEAR, pool + first, count});
}

static void CmdCopyQueryPoolResults(VkCommandBuffer buffer, struct query *pool, uint32_t first,
                                    uint32_t count, VkBuffer to, VkDeviceSize at) {
    assert(at + count * sizeof(uint64_t) <= to->bytes);
    add(buffer, (struct command){COPY, pool + first, count, (uint64_t *)(to->memory + at)});
}

static void CmdExecuteCommands(VkCommandBuffer buffer, uint32_t count,
                               const VkCommandBuffer *parts) {
    for (uint32_t i = 0; i < count; i++)
        add(buffer, (struct command){.kind = CALL, parts[i]});
}

static VkResult BeginCommandBuffer(VkCommandBuffer buffer) {
    buffer->count = 0;
    return VK_SUCCESS;
}

static VkResult AllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                       VkCommandBuffer *made) {
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        made[i] = new_handle(sizeof **made);
    return VK_SUCCESS;
}

static VkResult CreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info,
                                const void *allocator, struct query **pool) {
    *pool = calloc(info->queryCount, sizeof **pool);
    return VK_SUCCESS;
}

static VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo *info, const void *allocator,
                             VkBuffer *buffer) {
    (*buffer = malloc(sizeof **buffer))->bytes = info->size;
    return VK_SUCCESS;
}

static void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                        VkMemoryRequirements *needs) {
    *needs = (VkMemoryRequirements){buffer->bytes, 8, 3};
}

// The CPU cannot reach the first type.
static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                              VkPhysicalDeviceMemoryProperties *memory) {
    *memory = (VkPhysicalDeviceMemoryProperties){.memoryTypeCount = 2, .memoryHeapCount = 1};
    memory->memoryTypes[1].propertyFlags =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                               const void *allocator, void **memory) {
    *memory = info->memoryTypeIndex ? malloc(info->allocationSize) : (void *)1;
    return VK_SUCCESS;
}

static VkResult BindBufferMemory(VkDevice device, VkBuffer buffer, char *memory) {
    buffer->memory = memory;
    return VK_SUCCESS;
}

static VkResult MapMemory(VkDevice device, void *memory, VkDeviceSize at, VkDeviceSize bytes,
                          VkFlags flags, void **mapped) {
    *mapped = memory;
    return VK_SUCCESS;
}

static VkResult GetCalibratedTimestampsEXT(VkDevice device, uint32_t count, const void *domains,
                                           uint64_t *ticks) {
    *ticks = ticks_at(now_ns());
    return VK_SUCCESS;
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const void *info, const void *allocator, void **made) {
    sleep_until(now_ns() + 60L * MS);
    *made = malloc(1);
    return VK_SUCCESS;
}

static VkResult AcquireNextImageKHR(void) {
    if (has("vsync"))
        sleep_until((now_ns() / (20L * MS) + 1) * 20 * MS);
    return VK_SUCCESS;
}

static void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    set_loader_magic_value(*queue = &queues[index]);
}

static VkResult CreateDevice(VkPhysicalDevice physical, const void *info, const void *allocator,
                             void **device) {
    for (int i = 0; i < QUEUES; i++)
        pthread_create(&(pthread_t){0}, NULL, run_queue, &queues[i]);
    *device = new_handle(sizeof(VK_LOADER_DATA));
    return VK_SUCCESS;
}

static VkResult CreateInstance(const void *info, const void *allocator, void **instance) {
    *instance = new_handle(sizeof(VK_LOADER_DATA));
    return VK_SUCCESS;
}

static VkResult list(const void *items, uint32_t all, size_t bytes, uint32_t *count, void *out) {
    *count = out && *count < all ? *count : all;
    if (out)
        memcpy(out, items, *count * bytes);
    return VK_SUCCESS;
}

static VkResult EnumerateInstanceExtensionProperties(const char *layer, uint32_t *count,
                                                     void *out) {
    static const VkExtensionProperties all[] = {{"VK_KHR_surface", 25},
                                                {"VK_EXT_headless_surface", 1}};
    return list(all, 2, sizeof *all, count, out);
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
                                                   uint32_t *count, void *out) {
    static const VkExtensionProperties all[] = {{"VK_KHR_swapchain", 70},
                                                {"VK_EXT_calibrated_timestamps", 2}};
    return list(all, has("uncalibrated") ? 1 : 2, sizeof *all, count, out);
}

static VkResult EnumeratePhysicalDevices(VkInstance instance, uint32_t *count, void *out) {
    static VK_LOADER_DATA physical = {ICD_LOADER_MAGIC};
    return list(&(void *){&physical}, 1, sizeof(void *), count, out);
}

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                                   void *out) {
    VkQueueFamilyProperties family = {VK_QUEUE_COMPUTE_BIT, QUEUES,
                                      .timestampValidBits = has("untimed") ? 0 : BITS};
    list(&family, 1, sizeof family, count, out);
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice physical,
                                        VkPhysicalDeviceProperties *out) {
    *out = (VkPhysicalDeviceProperties){.apiVersion = VK_API_VERSION_1_0,
                                        .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                        .deviceName = "mock",
                                        .limits.timestampPeriod = tick_ns};
}

static VkResult create_anything(VkDevice device, const void *info, const void *allocator,
                                void **made) {
    *made = malloc(1);
    return VK_SUCCESS;
}

static VkResult do_nothing(void) {
    return VK_SUCCESS;
}

static PFN_vkVoidFunction look_up(void *handle, const char *name) {
#define AS(name, function) {"vk" #name, (PFN_vkVoidFunction)(function)},
#define OWN(name) AS(name, name)
#define CREATES(name) AS(Create##name, create_anything) AS(Destroy##name, do_nothing)
#define IDLE(name) AS(name, do_nothing)
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } all[] = {
        // clang-format off
        AS(GetDeviceProcAddr, look_up) OWN(QueueSubmit) OWN(QueueWaitIdle) OWN(DeviceWaitIdle)
        OWN(GetFenceStatus) OWN(WaitForFences) OWN(ResetFences) OWN(CreateFence) OWN(CmdDispatch)
        OWN(CmdWriteTimestamp) OWN(CmdResetQueryPool) OWN(CmdCopyQueryPoolResults)
        OWN(CmdExecuteCommands) OWN(BeginCommandBuffer) OWN(AllocateCommandBuffers)
        OWN(CreateQueryPool) OWN(CreateBuffer) OWN(GetBufferMemoryRequirements)
        OWN(GetPhysicalDeviceMemoryProperties) OWN(AllocateMemory) OWN(BindBufferMemory)
        OWN(MapMemory) OWN(GetCalibratedTimestampsEXT) OWN(CreateComputePipelines)
        OWN(AcquireNextImageKHR) OWN(GetDeviceQueue) OWN(CreateDevice) OWN(CreateInstance)
        OWN(EnumerateInstanceExtensionProperties) OWN(EnumerateDeviceExtensionProperties)
        OWN(EnumeratePhysicalDevices) OWN(GetPhysicalDeviceQueueFamilyProperties)
        OWN(GetPhysicalDeviceProperties) CREATES(CommandPool) CREATES(ShaderModule)
        CREATES(PipelineLayout) CREATES(SwapchainKHR) IDLE(DestroyInstance) IDLE(DestroyDevice)
        IDLE(DestroyPipeline) IDLE(DestroyFence) IDLE(DestroyQueryPool) IDLE(DestroyBuffer)
        IDLE(FreeMemory) IDLE(EndCommandBuffer) IDLE(CmdBindPipeline) IDLE(CmdPipelineBarrier)
        IDLE(QueuePresentKHR) IDLE(GetPhysicalDeviceFeatures) IDLE(GetPhysicalDeviceFormatProperties)
        IDLE(GetPhysicalDeviceImageFormatProperties)
        IDLE(GetPhysicalDeviceSparseImageFormatProperties)
        // clang-format on
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        if (strcmp(name, all[i].name) == 0)
            return all[i].function;
    return NULL;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    return look_up(instance, name);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    *version = 5;
    return VK_SUCCESS;
}
// NOLINTEND(misc-unused-parameters)
