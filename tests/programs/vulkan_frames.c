// vulkan_frames CPU_US GPU_US [stutter|windows|sleeps|polls]: a game's loop with two frames in
// flight, for the mock driver.
#include <time.h>
#include <unistd.h>

#include "vulkan_setup.h"

enum { FRAMES = 30, SLOW_FRAME = 20 };

static void compute(long us) {
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < us);
}

static VkSwapchainKHR new_swapchain(VkDevice device, VkSurfaceKHR surface, VkSwapchainKHR old) {
    VkSwapchainKHR swapchain;
    VkSwapchainCreateInfoKHR info =
        INFO(SWAPCHAIN_CREATE_INFO_KHR, .surface = surface, .oldSwapchain = old);
    CHECK(vkCreateSwapchainKHR(device, &info, NULL, &swapchain));
    if (old)
        vkDestroySwapchainKHR(device, old, NULL);
    return swapchain;
}

int main(int count, char **arguments) {
    const char *scene = count > 3 ? arguments[3] : "";
    uint32_t windows = strcmp(scene, "windows") == 0 ? 2 : 1, images[2] = {0};
    open_instance(true);
    VkDevice device = open_device(1, NULL, true);
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkSurfaceKHR surface;
    CHECK(vkCreateHeadlessSurfaceEXT(
        instance, &(VkHeadlessSurfaceCreateInfoEXT)INFO(HEADLESS_SURFACE_CREATE_INFO_EXT), NULL,
        &surface));
    VkSwapchainKHR swapchains[] = {new_swapchain(device, surface, NULL),
                                   new_swapchain(device, surface, NULL)};
    VkFence fences[] = {new_fence(device, VK_FENCE_CREATE_SIGNALED_BIT),
                        new_fence(device, VK_FENCE_CREATE_SIGNALED_BIT)};
    VkCommandPool pool = new_pool(device);
    for (int frame = 0; frame < FRAMES; frame++) {
        if (strcmp(scene, "sleeps") == 0)
            usleep(10000);
        while (frame && strcmp(scene, "polls") == 0 &&
               vkGetFenceStatus(device, fences[(frame + 1) % 2]) == VK_NOT_READY)
            usleep(500);
        CHECK(vkWaitForFences(device, 1, &fences[frame % 2], true, UINT64_MAX));
        CHECK(vkResetFences(device, 1, &fences[frame % 2]));
        CHECK(vkAcquireNextImageKHR(device, swapchains[0], UINT64_MAX, NULL, NULL, images));
        compute(atol(arguments[1]));
        if (frame == SLOW_FRAME && strcmp(scene, "stutter") == 0)
            CHECK(vkCreateComputePipelines(
                device, NULL, 1, &(VkComputePipelineCreateInfo)INFO(COMPUTE_PIPELINE_CREATE_INFO),
                NULL, &(VkPipeline){0}));
        if (frame == SLOW_FRAME && windows == 2) // as after a change of size
            swapchains[0] = new_swapchain(device, surface, swapchains[0]);
        VkCommandBuffer commands = begin_commands(device, pool, 0, NULL);
        vkCmdDispatch(commands, (uint32_t)atoi(arguments[2]), 1, 1);
        CHECK(vkEndCommandBuffer(commands));
        CHECK(submit(queue, 1, &commands, fences[frame % 2]));
        VkPresentInfoKHR present = INFO(PRESENT_INFO_KHR, .swapchainCount = windows,
                                        .pSwapchains = swapchains, .pImageIndices = images);
        CHECK(vkQueuePresentKHR(queue, &present));
    }
    CHECK(vkDeviceWaitIdle(device));
}
