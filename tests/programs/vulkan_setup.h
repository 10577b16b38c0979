// What the Vulkan programs share. With -DLOADED they reach Vulkan as volk does: by dlopen and
// lookups.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LOADED
#define VK_NO_PROTOTYPES
#endif
#include <vulkan/vulkan.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        VkResult result_ = (call);                                                                 \
        if (result_ != VK_SUCCESS) {                                                               \
            printf("%s: %d\n", #call, result_);                                                    \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

// An initializer of a structure of that type.
#define INFO(type, ...)                                                                            \
    { .sType = VK_STRUCTURE_TYPE_##type, __VA_ARGS__ }

// clang-format off
#define OF_INSTANCE(X) \
    X(EnumeratePhysicalDevices) X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice) \
    X(GetDeviceProcAddr) X(DestroyInstance)
#define OF_DEVICE(X) \
    X(GetDeviceQueue) X(CreateCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer) \
    X(EndCommandBuffer) X(QueueSubmit) X(QueueWaitIdle) X(DestroyCommandPool) X(DestroyDevice) \
    X(CreateShaderModule) X(CreatePipelineLayout) X(CreateComputePipelines) X(CmdBindPipeline) \
    X(CmdDispatch) X(DestroyPipeline) X(DestroyPipelineLayout) X(DestroyShaderModule) \
    X(AllocateMemory) X(FreeMemory) X(CreateFence) X(WaitForFences) X(ResetFences) X(DestroyFence) \
    X(GetFenceStatus) X(CmdExecuteCommands)
#define OF_DEBUG_UTILS(X) \
    X(SetDebugUtilsObjectNameEXT) X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) \
    X(QueueBeginDebugUtilsLabelEXT) X(QueueEndDebugUtilsLabelEXT)

#define DECLARE(name) static PFN_vk##name vk##name;
#define DECLARE_EXTENSION(name) static PFN_vk##name name;
OF_DEBUG_UTILS(DECLARE_EXTENSION)
#ifdef LOADED
DECLARE(GetInstanceProcAddr)
DECLARE(CreateInstance) OF_INSTANCE(DECLARE) OF_DEVICE(DECLARE)
#endif
    // clang-format on

    static VkInstance instance;
static VkPhysicalDevice physical;
static uint32_t most_queues;

static inline void open_instance(bool has_window) {
#ifdef LOADED
    vkGetInstanceProcAddr = (PFN_vkGetInstanceProcAddr)dlsym(dlopen("libvulkan.so.1", RTLD_NOW),
                                                             "vkGetInstanceProcAddr");
    vkCreateInstance = (PFN_vkCreateInstance)vkGetInstanceProcAddr(NULL, "vkCreateInstance");
#endif
    const char *extensions[] = {"VK_EXT_debug_utils", "VK_KHR_surface", "VK_EXT_headless_surface"};
    VkApplicationInfo application = INFO(APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3);
    VkInstanceCreateInfo info =
        INFO(INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
             .enabledExtensionCount = has_window ? 3 : 1, .ppEnabledExtensionNames = extensions);
    CHECK(vkCreateInstance(&info, NULL, &instance));
#define FROM_INSTANCE(name) vk##name = (PFN_vk##name)vkGetInstanceProcAddr(instance, "vk" #name);
#define EXTENSION_FROM_INSTANCE(name)                                                              \
    name = (PFN_vk##name)vkGetInstanceProcAddr(instance, "vk" #name);
    OF_DEBUG_UTILS(EXTENSION_FROM_INSTANCE)
#ifdef LOADED
    OF_INSTANCE(FROM_INSTANCE)
#endif
    uint32_t count = 1;
    vkEnumeratePhysicalDevices(instance, &count, &physical);
    VkQueueFamilyProperties family;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, &family);
    most_queues = family.queueCount;
}

static inline VkDevice open_device(uint32_t queues, const void *features, bool has_window) {
    static const float priorities[] = {1, 1, 1, 1};
    const char *extension = "VK_KHR_swapchain";
    VkDeviceQueueCreateInfo queue =
        INFO(DEVICE_QUEUE_CREATE_INFO, .queueCount = queues, .pQueuePriorities = priorities);
    VkDeviceCreateInfo info = INFO(DEVICE_CREATE_INFO, .pNext = features, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue, .enabledExtensionCount = has_window,
                                   .ppEnabledExtensionNames = &extension);
    VkDevice device;
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
#ifdef LOADED
#define FROM_DEVICE(name) vk##name = (PFN_vk##name)vkGetDeviceProcAddr(device, "vk" #name);
    OF_DEVICE(FROM_DEVICE)
#endif
    return device;
}

static inline void name_object(VkDevice device, VkObjectType type, void *handle, const char *name) {
    VkDebugUtilsObjectNameInfoEXT info =
        INFO(DEBUG_UTILS_OBJECT_NAME_INFO_EXT, .objectType = type, .objectHandle = (uint64_t)handle,
             .pObjectName = name);
    CHECK(SetDebugUtilsObjectNameEXT(device, &info));
}

static inline void begin_label(VkCommandBuffer commands, const char *name) {
    CmdBeginDebugUtilsLabelEXT(
        commands, &(VkDebugUtilsLabelEXT)INFO(DEBUG_UTILS_LABEL_EXT, .pLabelName = name));
}

static inline VkCommandPool new_pool(VkDevice device) {
    VkCommandPoolCreateInfo info =
        INFO(COMMAND_POOL_CREATE_INFO, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(device, &info, NULL, &pool));
    return pool;
}

// It is a secondary one if it inherits.
static inline VkCommandBuffer begin_commands(VkDevice device, VkCommandPool pool,
                                             VkCommandBufferUsageFlags flags,
                                             const VkCommandBufferInheritanceInfo *inherited) {
    VkCommandBufferAllocateInfo info = INFO(
        COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1,
        .level = inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    VkCommandBufferBeginInfo begin =
        INFO(COMMAND_BUFFER_BEGIN_INFO, .flags = flags, .pInheritanceInfo = inherited);
    CHECK(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

static inline VkResult submit(VkQueue queue, uint32_t count, const VkCommandBuffer *buffers,
                              VkFence fence) {
    VkSubmitInfo info = INFO(SUBMIT_INFO, .commandBufferCount = count, .pCommandBuffers = buffers);
    return vkQueueSubmit(queue, 1, &info, fence);
}

static inline VkFence new_fence(VkDevice device, VkFenceCreateFlags flags) {
    VkFence fence;
    CHECK(vkCreateFence(device, &(VkFenceCreateInfo)INFO(FENCE_CREATE_INFO, .flags = flags), NULL,
                        &fence));
    return fence;
}

static inline VkShaderModule load_shader(VkDevice device, const char *path) {
    uint32_t code[1024];
    FILE *file = fopen(path, "rb");
    VkShaderModuleCreateInfo info = INFO(
        SHADER_MODULE_CREATE_INFO, .codeSize = fread(code, 1, sizeof code, file), .pCode = code);
    fclose(file);
    VkShaderModule shader;
    CHECK(vkCreateShaderModule(device, &info, NULL, &shader));
    return shader;
}

static inline VkPipelineLayout empty_layout(VkDevice device) {
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(
        device, &(VkPipelineLayoutCreateInfo)INFO(PIPELINE_LAYOUT_CREATE_INFO), NULL, &layout));
    return layout;
}
