// Devices, and their memory.
#include "hooks/linux/vulkan/commands.h"
#include "hooks/linux/vulkan/queues.h"

static VkLayerDeviceCreateInfo *loader_info(const VkDeviceCreateInfo *info,
                                            VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *link = (const void *)info;
    while ((link = find_in_chain(link->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)) &&
           link->function != function)
        continue;
    return (VkLayerDeviceCreateInfo *)link;
}

// Only queues that draw or compute can reset queries and copy their results.
static void describe_families(struct device *device, const struct instance *instance,
                              VkPhysicalDevice physical, const VkDeviceCreateInfo *info) {
    VkQueueFamilyProperties families[MOST_FAMILIES];
    uint32_t count = MOST_FAMILIES;
    instance->next.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    const VkDeviceGroupDeviceCreateInfo *group =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    for (uint32_t i = 0; i < count && !(group && group->physicalDeviceCount > 1); i++)
        if (families[i].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))
            device->families[i].timestamp_bits = families[i].timestampValidBits;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        if (info->pQueueCreateInfos[i].queueFamilyIndex < MOST_FAMILIES)
            device->families[info->pQueueCreateInfos[i].queueFamilyIndex].queue_count +=
                info->pQueueCreateInfos[i].queueCount;
}

static void describe(struct device *device, const struct instance *instance,
                     VkPhysicalDevice physical) {
    VkPhysicalDeviceProperties properties;
    instance->next.GetPhysicalDeviceProperties(physical, &properties);
    instance->next.GetPhysicalDeviceMemoryProperties(physical, &device->memory);
    memcpy(device->name, properties.deviceName, sizeof device->name - 1);
    device->is_software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->tick_ns = properties.limits.timestampPeriod;
}

// The name of the extension with which the GPU's clock can be read, or NULL.
static const char *clock_extension(const struct instance *instance, VkPhysicalDevice physical) {
    static const char *const wanted[] = {"VK_KHR_calibrated_timestamps",
                                         "VK_EXT_calibrated_timestamps"};
    PFN_vkEnumerateDeviceExtensionProperties list =
        instance->next.EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    list(physical, NULL, &count, NULL);
    VkExtensionProperties *all = object_allocate(count * sizeof *all);
    const char *found = NULL;
    if (all && list(physical, NULL, &count, all) >= VK_SUCCESS)
        for (size_t choice = 0; choice < sizeof wanted / sizeof *wanted; choice++)
            for (uint32_t i = 0; i < count; i++)
                found = strcmp(all[i].extensionName, wanted[choice]) == 0 ? wanted[choice] : found;
    object_free(all);
    return found;
}

// A function of an extension may be there while its twin in the core is not, and the other way
// round.
static PFN_vkVoidFunction find_next(const struct device *device, const struct instance *instance,
                                    const char *name, const char *twin) {
    PFN_vkVoidFunction function = device->look_up(device->handle, twin);
    function = function ? function : device->look_up(device->handle, name);
    return function || !strstr(name, "DebugUtils") ? function
                                                   : instance->look_up(instance->handle, name);
}

static VkResult create_device_below(struct device *device, const struct instance *instance,
                                    VkPhysicalDevice physical, VkDeviceCreateInfo info,
                                    const VkAllocationCallbacks *allocator, VkDevice *handle) {
    const char *clock = times_gpu() ? clock_extension(instance, physical) : NULL;
    const char **extensions =
        clock ? names_with(info.ppEnabledExtensionNames, info.enabledExtensionCount, clock) : NULL;
    if (extensions) {
        info.ppEnabledExtensionNames = extensions;
        info.enabledExtensionCount++;
    }
    VkResult result = instance->next.CreateDevice(physical, &info, allocator, handle);
    device->hides_clock = extensions;
    object_free(extensions);
    if (result != VK_SUCCESS)
        return result;
    device->handle = *handle;
#define FIND_NEXT(name)                                                                            \
    device->next.name = (PFN_vk##name)find_next(device, instance, "vk" #name, "vk" #name "KHR");
    WRAPPED(FIND_NEXT)
    CALLED_ONLY(FIND_NEXT)
    if (clock)
        device->read_clock = (PFN_vkGetCalibratedTimestampsEXT)find_next(
            device, instance, "vkGetCalibratedTimestampsKHR", "vkGetCalibratedTimestampsEXT");
    return result;
}

VkResult wrapped_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle) {
    VkLayerDeviceCreateInfo *chain = loader_info(info, VK_LAYER_LINK_INFO),
                            *data = loader_info(info, VK_LOADER_DATA_CALLBACK);
    const struct instance *instance = instance_of(physical);
    struct device *device = chain && data && instance ? object_allocate(sizeof *device) : NULL;
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    device->look_up = chain->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    device->adopt = data->u.pfnSetDeviceLoaderData;
    chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;
    describe(device, instance, physical);
    if (times_gpu())
        describe_families(device, instance, physical, info);
    VkResult result = create_device_below(device, instance, physical, *info, allocator, handle);
    if (result == VK_SUCCESS) {
        if (handles_swap(KEPT_DEVICE, *(uint64_t *)*handle, device) != device)
            return result;
        device->next.DestroyDevice(*handle, allocator);
    }
    object_free(device);
    return result == VK_SUCCESS ? VK_ERROR_OUT_OF_HOST_MEMORY : result;
}

void wrapped_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    struct device *device = device_of(handle);
    queues_destroy(device);
    commands_destroy(device);
    handles_swap(KEPT_DEVICE, *(uint64_t *)handle, NULL);
    device->next.DestroyDevice(handle, allocator);
    object_free(device);
}

static struct weft_site pool = {.name = VULKAN_MEMORY_POOL};

VkResult wrapped_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    VkResult result = device_of(handle)->next.AllocateMemory(handle, info, allocator, memory);
    struct arch_registers here = arch_registers_here();
    if (result == VK_SUCCESS)
        weft_hook_record(&(struct event){.kind = WIRE_POOL_ALLOC,
                                         .site = &pool,
                                         .values = {info->allocationSize, (uint64_t)*memory},
                                         .origin = &here});
    return result;
}

void wrapped_FreeMemory(VkDevice handle, VkDeviceMemory memory,
                        const VkAllocationCallbacks *allocator) {
    if (memory)
        weft_hook_record(
            &(struct event){.kind = WIRE_POOL_FREE, .site = &pool, .values = {(uint64_t)memory}});
    device_of(handle)->next.FreeMemory(handle, memory, allocator);
}
