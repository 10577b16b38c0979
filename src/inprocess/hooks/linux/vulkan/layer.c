// How the loader finds the layer's functions, and instances.
#include "hooks/linux/vulkan/layer.h"

#include "hooks/linux/calls/elf_hooks.h"
#include "hooks/linux/vulkan/commands.h"

struct wrapper {
    const char *name;
    PFN_vkVoidFunction function;
    uint32_t flag; // of the request, without which it is not needed
};

#define ALWAYS(name) {"vk" #name, (PFN_vkVoidFunction)wrapped_##name, WIRE_CALLS_VULKAN},
#define FOR_TIMES(name) {"vk" #name, (PFN_vkVoidFunction)wrapped_##name, WIRE_CALLS_GPU},
#define FOR_DRAWS(name) {"vk" #name, (PFN_vkVoidFunction)wrapped_##name, WIRE_CALLS_GPU_DRAWS},

const char **names_with(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return NULL;
    const char **longer = object_allocate((count + 1) * sizeof *longer);
    for (uint32_t i = 0; longer && i <= count; i++)
        longer[i] = i < count ? names[i] : name;
    return longer;
}

// The extension for reading the GPU's clock rests on another, which Vulkan 1.1 has built in.
static VkResult create_instance_below(PFN_vkCreateInstance create, VkInstanceCreateInfo info,
                                      const VkAllocationCallbacks *allocator, VkInstance *handle) {
    bool is_old = !info.pApplicationInfo || info.pApplicationInfo->apiVersion < VK_API_VERSION_1_1;
    const char **extensions =
        times_gpu() && is_old ? names_with(info.ppEnabledExtensionNames, info.enabledExtensionCount,
                                           VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME)
                              : NULL;
    if (extensions) {
        info.ppEnabledExtensionNames = extensions;
        info.enabledExtensionCount++;
    }
    VkResult result = create(&info, allocator, handle);
    object_free(extensions);
    return result;
}

static VkResult wrapped_CreateInstance(const VkInstanceCreateInfo *info,
                                       const VkAllocationCallbacks *allocator, VkInstance *handle) {
    VkLayerInstanceCreateInfo *chain = (void *)info;
    while ((chain = (void *)find_in_chain(chain->pNext,
                                          VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)) &&
           chain->function != VK_LAYER_LINK_INFO)
        continue;
    struct instance *instance = chain ? object_allocate(sizeof *instance) : NULL;
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->look_up = chain->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    instance->look_up_physical = chain->u.pLayerInfo->pfnNextGetPhysicalDeviceProcAddr;
    chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;
    VkResult result =
        create_instance_below((PFN_vkCreateInstance)instance->look_up(NULL, "vkCreateInstance"),
                              *info, allocator, handle);
    if (result == VK_SUCCESS) {
        instance->handle = *handle;
#define FIND_NEXT(name) instance->next.name = (PFN_vk##name)instance->look_up(*handle, "vk" #name);
        INSTANCE_FUNCTIONS(FIND_NEXT)
        if (handles_swap(KEPT_INSTANCE, *(uint64_t *)*handle, instance) != instance)
            return result;
        instance->next.DestroyInstance(*handle, allocator);
    }
    object_free(instance);
    return result == VK_SUCCESS ? VK_ERROR_OUT_OF_HOST_MEMORY : result;
}

static void wrapped_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    struct instance *instance = handles_swap(KEPT_INSTANCE, *(uint64_t *)handle, NULL);
    instance->next.DestroyInstance(handle, allocator);
    object_free(instance);
}

// What the loader is to call in place of `next`. A function that is missing stays so.
static PFN_vkVoidFunction stand_in(const char *name, PFN_vkVoidFunction next) {
    static const struct wrapper wrappers[] = {ALWAYS(CreateInstance) ALWAYS(DestroyInstance) ALWAYS(
        CreateDevice) WRAPPED_ALWAYS(ALWAYS) WRAPPED_FOR_TIMES(FOR_TIMES) DRAWS(FOR_DRAWS)};
    for (size_t i = 0; next && i < sizeof wrappers / sizeof *wrappers; i++) {
        size_t length = strlen(wrappers[i].name);
        if (calls.request.flags & wrappers[i].flag &&
            strncmp(name, wrappers[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "KHR") == 0))
            next = wrappers[i].function;
    }
    return (PFN_vkVoidFunction)hook_for_vulkan_pointer(name, (uintptr_t)next);
}

static PFN_vkVoidFunction look_up_for_device(VkDevice handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)look_up_for_device;
    const struct device *device = device_of(handle);
    if (!device || (device->hides_clock && strncmp(name, "vkGetCalibratedTimestamps",
                                                   strlen("vkGetCalibratedTimestamps")) == 0))
        return NULL;
    return stand_in(name, device->look_up(handle, name));
}

static PFN_vkVoidFunction look_up_for_instance(VkInstance handle, const char *name) {
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)look_up_for_instance;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)look_up_for_device;
    if (strcmp(name, "vkCreateInstance") == 0)
        return stand_in(name, (PFN_vkVoidFunction)wrapped_CreateInstance);
    if (strcmp(name, "vkCreateDevice") == 0)
        return stand_in(name, (PFN_vkVoidFunction)wrapped_CreateDevice);
    const struct instance *instance = handle ? instance_of(handle) : NULL;
    return instance ? stand_in(name, instance->look_up(handle, name)) : NULL;
}

// For functions that are newer than the loader.
static PFN_vkVoidFunction look_up_for_physical_device(VkInstance handle, const char *name) {
    const struct instance *instance = instance_of(handle);
    return instance && instance->look_up_physical
               ? stand_in(name, instance->look_up_physical(handle, name))
               : NULL;
}

// The manifest names it. A process that is not recorded with --vulkan goes without the layer.
HOOK VkResult weft_hook_vulkan_negotiate(VkNegotiateLayerInterface *interface);

VkResult weft_hook_vulkan_negotiate(VkNegotiateLayerInterface *interface) {
    enum { VERSION = 2 };
    if (!(calls.request.flags & WIRE_CALLS_VULKAN) ||
        interface->loaderLayerInterfaceVersion < VERSION)
        return VK_ERROR_INITIALIZATION_FAILED;
    interface->loaderLayerInterfaceVersion = VERSION;
    interface->pfnGetInstanceProcAddr = look_up_for_instance;
    interface->pfnGetDeviceProcAddr = look_up_for_device;
    interface->pfnGetPhysicalDeviceProcAddr = look_up_for_physical_device;
    __atomic_store_n(&calls.mark_vulkan_zone, commands_mark_zone, __ATOMIC_RELAXED);
    return VK_SUCCESS;
}
