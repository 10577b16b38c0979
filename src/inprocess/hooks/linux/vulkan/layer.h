// The Vulkan layer. The loader gets a stub for every function, which records the call as for any
// library. Where more has to be done, the stub leads to a wrapper and not to the next layer.
#pragma once

#define VK_NO_PROTOTYPES
#include "hooks/calls/calls.h"
#include "hooks/linux/vulkan/objects.h"
#include "patterns/gl_names.h"

#include <vulkan/vk_layer.h>

#pragma GCC visibility push(hidden)

// Each list names functions without "vk", and without "KHR" where Vulkan's core has them too.
// clang-format off
#define WRAPPED_ALWAYS(X) \
    X(DestroyDevice) X(AllocateMemory) X(FreeMemory) \
    X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(QueuePresentKHR)
#define WRAPPED_FOR_TIMES(X) \
    X(SetDebugUtilsObjectNameEXT) X(GetDeviceQueue) X(GetDeviceQueue2) \
    X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(DeviceWaitIdle) X(WaitForFences) X(WaitSemaphores) \
    X(QueueBeginDebugUtilsLabelEXT) X(QueueEndDebugUtilsLabelEXT) \
    X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers) \
    X(BeginCommandBuffer) X(CmdExecuteCommands) X(CmdBindPipeline) X(DestroyPipeline) \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) \
    X(CreateRenderPass) X(CreateRenderPass2) X(DestroyRenderPass) \
    X(CmdBeginRenderPass) X(CmdBeginRenderPass2) X(CmdNextSubpass) X(CmdNextSubpass2) \
    X(CmdEndRenderPass) X(CmdEndRenderPass2) X(CmdBeginRendering) X(CmdEndRendering) \
    DISPATCHES(X)
#define DISPATCHES(X) \
    X(CmdDispatch) X(CmdDispatchBase) X(CmdDispatchIndirect) X(CmdTraceRaysKHR) X(CmdTraceRaysIndirectKHR)
#define DRAWS(X) \
    X(CmdDraw) X(CmdDrawIndexed) X(CmdDrawIndirect) X(CmdDrawIndexedIndirect) X(CmdDrawIndirectCount) \
    X(CmdDrawIndexedIndirectCount) X(CmdDrawMultiEXT) X(CmdDrawMultiIndexedEXT) X(CmdDrawMeshTasksEXT) \
    X(CmdDrawMeshTasksIndirectEXT) X(CmdDrawMeshTasksIndirectCountEXT)
#define CALLED_ONLY(X) \
    X(CreateQueryPool) X(DestroyQueryPool) X(CmdResetQueryPool) X(CmdWriteTimestamp) \
    X(CmdCopyQueryPoolResults) X(CmdPipelineBarrier) X(EndCommandBuffer) \
    X(CreateFence) X(DestroyFence) X(GetFenceStatus) X(ResetFences) \
    X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory) X(MapMemory)
#define WRAPPED(X) WRAPPED_ALWAYS(X) WRAPPED_FOR_TIMES(X) DRAWS(X)
// clang-format on

#define DECLARE_WRAPPER(name) extern __typeof__(*(PFN_vk##name)0) wrapped_##name;
WRAPPED(DECLARE_WRAPPER)

enum { MOST_FAMILIES = 32 };

struct family {
    uint32_t timestamp_bits; // 0 if its queues cannot be timed
    uint32_t queue_count;    // that the program has asked for
};

struct device {
    VkDevice handle;
    PFN_vkGetDeviceProcAddr look_up;
    PFN_vkSetDeviceLoaderData adopt;
    struct {
#define AS_MEMBER(name) PFN_vk##name name;
        WRAPPED(AS_MEMBER) CALLED_ONLY(AS_MEMBER)
    } next;
    PFN_vkGetCalibratedTimestampsEXT read_clock; // or NULL
    bool hides_clock;                            // the program has not asked for that extension
    bool is_software, is_lost;
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    double tick_ns;
    VkPhysicalDeviceMemoryProperties memory;
    struct family families[MOST_FAMILIES];

    uint32_t most_views; // of any render pass so far
    bool suspends_passes;
    bool lock;            // for these:
    struct queue *queues; // which may be read without it
    struct command_pool *pools;
    struct query_pool *query_pools;
    struct chunk *free_chunks;
};

// Of a device, a queue or a command buffer, which all start with the loader's table.
static inline struct device *device_of(const void *handle) {
    return handles_find(KEPT_DEVICE, *(const uint64_t *)handle);
}

static inline bool times_gpu(void) {
    return calls.request.flags & WIRE_CALLS_GPU;
}

// The first structure of that type in a chain, or NULL.
static inline const void *find_in_chain(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

// devices.c
VkResult wrapped_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle);

// Looked up at once: later the loader would answer with the first layer's, which may be this one.
// clang-format off
#define INSTANCE_FUNCTIONS(X) \
    X(DestroyInstance) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceQueueFamilyProperties) X(EnumerateDeviceExtensionProperties) X(CreateDevice)
// clang-format on

struct instance {
    VkInstance handle;
    struct {
#define DECLARE_OF_INSTANCE(name) PFN_vk##name name;
        INSTANCE_FUNCTIONS(DECLARE_OF_INSTANCE)
    } next;
    PFN_vkGetInstanceProcAddr look_up;
    PFN_GetPhysicalDeviceProcAddr look_up_physical; // or NULL
};

// Of an instance or a physical device.
static inline struct instance *instance_of(const void *handle) {
    return handles_find(KEPT_INSTANCE, *(const uint64_t *)handle);
}

// The list with one more name, to be given to object_free(). NULL if it has that already.
const char **names_with(const char *const *names, uint32_t count, const char *name);

// names.c. The wire id of a site with the name that the program gave the object, or else
// `otherwise`.
uint32_t site_of_object(VkObjectType type, uint64_t handle, uint32_t otherwise);
// `*cache` starts as 0.
uint32_t site_named_once(uint32_t *cache, const char *name);
void forget_name(VkObjectType type, uint64_t handle);

#pragma GCC visibility pop
