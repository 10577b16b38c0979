// Each of Tracy's macros for Vulkan. Linked with --wrap, it prints what they ask of weft.
#include <vulkan/vulkan.h>

#include <tracy/TracyVulkan.hpp>

#include <cstdio>
#include <string>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" void __wrap_weft_vulkan_begin(weft_site *site, void *commands) {
    std::printf("%s:%s:%x(", static_cast<char *>(commands), site->name, site->color);
}

extern "C" void __wrap_weft_vulkan_end(void *commands) {
    std::printf(")%s ", static_cast<char *>(commands));
}
// NOLINTEND(bugprone-reserved-identifier)

#define MAYBE_USED __attribute__((unused))

// clang-format off
static void zones(MAYBE_USED TracyVkCtx context, MAYBE_USED VkCommandBuffer a, MAYBE_USED VkCommandBuffer b) {
    { TracyVkZone(context, a, "1"); { TracyVkZoneC(context, b, "2", 0xff) } }
    { TracyVkZoneS(context, a, "3", 8); }
    { TracyVkZoneCS(context, a, "4", tracy::Color::Blue, 8); }
    { TracyVkNamedZone(context, on, a, "5", true); TracyVkNamedZone(context, off, a, "no", false); }
    { TracyVkNamedZoneC(context, zone, a, "6", 0xff, true); }
    { TracyVkNamedZoneS(context, zone, a, "7", 8, true); }
    { TracyVkNamedZoneCS(context, zone, a, "8", 0xff, 8, true); }
    { TracyVkZoneTransient(context, zone, a, std::to_string(9).c_str(), true); }
    { TracyVkZoneTransientS(context, zone, a, "10", 8, true); }
#ifdef TRACY_ENABLE
    static constexpr tracy::SourceLocationData place{"11", "zones", __FILE__, __LINE__, 0};
    { tracy::VkCtxScope zone(context, &place, a, true); }
    { tracy::VkCtxScope zone(context, 1, "file", 4, "zones", 5, "12!", 2, a, 8, true); }
#endif
}
// clang-format on

int main() {
    static char names[][2] = {"a", "b"};
    VkCommandBuffer commands = reinterpret_cast<VkCommandBuffer>(names[0]);
    MAYBE_USED VkPhysicalDevice gpu = VK_NULL_HANDLE;
    MAYBE_USED VkDevice device = VK_NULL_HANDLE;
    MAYBE_USED VkQueue queue = VK_NULL_HANDLE;
#ifdef TRACY_VK_USE_SYMBOL_TABLE
    MAYBE_USED VkInstance instance = VK_NULL_HANDLE;
    MAYBE_USED PFN_vkGetInstanceProcAddr of_instance = nullptr;
    MAYBE_USED PFN_vkGetDeviceProcAddr of_device = nullptr;
    TracyVkCtx plain =
        TracyVkContext(instance, gpu, device, queue, commands, of_instance, of_device);
    TracyVkCtx calibrated =
        TracyVkContextCalibrated(instance, gpu, device, queue, commands, of_instance, of_device);
    TracyVkCtx host = TracyVkContextHostCalibrated(instance, gpu, device, of_instance, of_device);
#else
    TracyVkCtx plain = TracyVkContext(gpu, device, queue, commands);
    TracyVkCtx calibrated =
        TracyVkContextCalibrated(gpu, device, queue, commands, nullptr, nullptr);
    TracyVkCtx host = TracyVkContextHostCalibrated(gpu, device, nullptr, nullptr, nullptr);
#endif
    TracyVkContextName(plain, "queue", 5);
    zones(plain, commands, reinterpret_cast<VkCommandBuffer>(names[1]));
    TracyVkCollect(calibrated, commands);
    TracyVkCollectHost(host);
    std::printf("%d contexts\n", !!plain + !!calibrated + !!host);
    TracyVkDestroy(plain);
}
