// Each present ends a frame of its swapchain. One that replaces another continues its frames.
#include "hooks/calls/gl_windows.h"
#include "hooks/linux/vulkan/queues.h"

struct swapchain {
    unsigned number;
    bool holds_number;
    char name[WINDOW_NAME_BYTES];
    struct weft_site site;
};

static uint64_t numbers_in_use;

// Further ones share the last.
static void take_number(struct swapchain *swapchain) {
    _Static_assert(MOST_WINDOWS == 64, "each has a bit");
    for (uint64_t bit = 1; !swapchain->holds_number && swapchain->number < MOST_WINDOWS - 1;
         bit <<= 1)
        if (__atomic_fetch_or(&numbers_in_use, bit, __ATOMIC_RELAXED) & bit)
            swapchain->number++;
        else
            swapchain->holds_number = true;
}

VkResult wrapped_CreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                    const VkAllocationCallbacks *allocator, VkSwapchainKHR *made) {
    const struct device *device = device_of(handle);
    struct swapchain *old = handles_find(KEPT_SWAPCHAIN, (uint64_t)info->oldSwapchain), *swapchain;
    VkResult result = device->next.CreateSwapchainKHR(handle, info, allocator, made);
    if (result != VK_SUCCESS || !(swapchain = object_allocate(sizeof *swapchain)))
        return result;
    if (old && old->holds_number) {
        *swapchain = (struct swapchain){.number = old->number, .holds_number = true};
        old->holds_number = false;
    }
    take_number(swapchain);
    swapchain->site =
        (struct weft_site){.name = window_name(swapchain->name, "Vulkan", swapchain->number),
                           .file = device->is_software ? SOFTWARE_RENDERER : NULL};
    object_free(handles_swap(KEPT_SWAPCHAIN, (uint64_t)*made, swapchain));
    return result;
}

void wrapped_DestroySwapchainKHR(VkDevice handle, VkSwapchainKHR destroyed,
                                 const VkAllocationCallbacks *allocator) {
    struct swapchain *swapchain = handles_swap(KEPT_SWAPCHAIN, (uint64_t)destroyed, NULL);
    if (swapchain && swapchain->holds_number)
        __atomic_fetch_and(&numbers_in_use, ~(UINT64_C(1) << swapchain->number), __ATOMIC_RELAXED);
    object_free(swapchain);
    device_of(handle)->next.DestroySwapchainKHR(handle, destroyed, allocator);
}

VkResult wrapped_QueuePresentKHR(VkQueue handle, const VkPresentInfoKHR *info) {
    struct device *device = device_of(handle);
    VkResult result = device->next.QueuePresentKHR(handle, info);
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        struct swapchain *swapchain = handles_find(KEPT_SWAPCHAIN, (uint64_t)info->pSwapchains[i]);
        if (swapchain)
            weft_hook_record(&(struct event){.kind = WIRE_FRAME, .site = &swapchain->site});
    }
    return queues_collect(device, result);
}
