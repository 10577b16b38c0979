// The names that a program gives the objects after which GPU zones are called.
#include "hooks/linux/vulkan/queues.h"

uint32_t site_named_once(uint32_t *cache, const char *name) {
    if (!__atomic_load_n(cache, __ATOMIC_ACQUIRE))
        __atomic_store_n(cache, weft_hook_site(&(struct weft_site){.name = name}),
                         __ATOMIC_RELEASE);
    return __atomic_load_n(cache, __ATOMIC_ACQUIRE);
}

uint32_t site_of_object(VkObjectType type, uint64_t handle, uint32_t otherwise) {
    uint32_t site = (uint32_t)(uintptr_t)handles_find(KEPT_NAME + type, handle);
    return site ? site : otherwise;
}

void forget_name(VkObjectType type, uint64_t handle) {
    handles_swap(KEPT_NAME + type, handle, NULL);
}

VkResult wrapped_SetDebugUtilsObjectNameEXT(VkDevice handle,
                                            const VkDebugUtilsObjectNameInfoEXT *info) {
    VkObjectType type = info->objectType;
    const char *name = info->pObjectName && *info->pObjectName ? info->pObjectName : NULL;
    if (type == VK_OBJECT_TYPE_QUEUE)
        queues_rename((VkQueue)info->objectHandle, name);
    if (type == VK_OBJECT_TYPE_COMMAND_BUFFER || type == VK_OBJECT_TYPE_RENDER_PASS ||
        type == VK_OBJECT_TYPE_PIPELINE)
        handles_swap(
            KEPT_NAME + type, info->objectHandle,
            (void *)(uintptr_t)(name ? weft_hook_site(&(struct weft_site){.name = name}) : 0));
    return device_of(handle)->next.SetDebugUtilsObjectNameEXT(handle, info);
}

void wrapped_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                             const VkAllocationCallbacks *allocator) {
    forget_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
    device_of(handle)->next.DestroyPipeline(handle, pipeline, allocator);
}

void wrapped_DestroyRenderPass(VkDevice handle, VkRenderPass pass,
                               const VkAllocationCallbacks *allocator) {
    forget_name(VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass);
    device_of(handle)->next.DestroyRenderPass(handle, pass, allocator);
}
