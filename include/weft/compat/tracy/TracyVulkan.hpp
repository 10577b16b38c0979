// Tracy's macros for Vulkan. Include Vulkan's header first. `weft record --vulkan --gpu` makes and
// collects the queries, so nothing here calls Vulkan and a context has no state.
#ifndef WEFT_TRACY_VULKAN_HPP
#define WEFT_TRACY_VULKAN_HPP

#include "Tracy.hpp"

namespace tracy {

#if WEFT_TRACY_ENABLED_
class VkCtx {
  public:
    void Name(const char *, size_t) const {}
    void Collect(VkCommandBuffer) const {}
    int32_t GetId() const {
        return 0;
    }
    VkQueryPool GetQueryPool() const {
        return VkQueryPool();
    }
};

// Which arguments there are depends on the macro, and on TRACY_VK_USE_SYMBOL_TABLE.
template <class... Arguments> VkCtx *CreateVkContext(const Arguments &...) {
    static VkCtx context;
    return &context;
}

inline void DestroyVkContext(VkCtx *) {}

class VkCtxScope {
  public:
    WEFT_METHOD_ VkCtxScope(const VkCtx *, weft_site &site, VkCommandBuffer commands,
                            bool is_wanted) noexcept
        : commands_(is_wanted && WEFT_IS_ACTIVE_ ? commands : nullptr) {
        if (commands_)
            weft_vulkan_begin(&site, commands_);
    }
    WEFT_METHOD_ VkCtxScope(const VkCtx *context, weft_site &&site, VkCommandBuffer commands,
                            bool is_wanted) noexcept
        : VkCtxScope(context, site, commands, is_wanted) {}
    WEFT_METHOD_ VkCtxScope(const VkCtx *context, const SourceLocationData *place,
                            VkCommandBuffer commands, bool is_wanted) noexcept
        : VkCtxScope(context,
                     weft_site{0, place->name ? place->name : place->function, place->file,
                               place->function, place->line, place->color},
                     commands, is_wanted) {}
    WEFT_METHOD_ VkCtxScope(const VkCtx *context, const SourceLocationData *place,
                            VkCommandBuffer commands, int32_t, bool is_wanted) noexcept
        : VkCtxScope(context, place, commands, is_wanted) {}
    WEFT_METHOD_ VkCtxScope(const VkCtx *context, uint32_t line, const char *file, size_t file_size,
                            const char *function, size_t function_size, const char *name,
                            size_t name_size, VkCommandBuffer commands, bool is_wanted) noexcept
        : VkCtxScope(context,
                     weft_site{0, terminated(name, name_size).text,
                               terminated(file, file_size).text,
                               terminated(function, function_size).text, line, 0},
                     commands, is_wanted) {}
    WEFT_METHOD_ VkCtxScope(const VkCtx *context, uint32_t line, const char *file, size_t file_size,
                            const char *function, size_t function_size, const char *name,
                            size_t name_size, VkCommandBuffer commands, int32_t,
                            bool is_wanted) noexcept
        : VkCtxScope(context, line, file, file_size, function, function_size, name, name_size,
                     commands, is_wanted) {}
    VkCtxScope(const VkCtxScope &) = delete;
    VkCtxScope &operator=(const VkCtxScope &) = delete;
    WEFT_METHOD_ ~VkCtxScope() {
        if (commands_)
            weft_vulkan_end(commands_);
    }

  private:
    struct terminated {
        terminated(const char *start, size_t size) noexcept {
            size = size < sizeof text ? size : sizeof text - 1;
            if (size)
                std::memcpy(text, start, size);
            text[size] = '\0';
        }
        char text[256];
    };

    VkCommandBuffer commands_;
};
#else
class VkCtxScope {};
#endif

} // namespace tracy

using TracyVkCtx = WEFT_TRACY_OR_(tracy::VkCtx, void) *;

#define WEFT_TRACY_VK_ZONE_(site, context, zone, commands, name, rgb, active)                      \
    WEFT_TRACY_(WEFT_TRACY_SITE_(site, name, rgb);                                                 \
                ::tracy::VkCtxScope zone(context, site, commands, active);)

#define TracyVkNamedZoneC(context, zone, commands, name, rgb, active)                              \
    WEFT_TRACY_VK_ZONE_(WEFT_UNIQUE_, context, zone, commands, name, rgb, active)
#define TracyVkNamedZone(context, zone, commands, name, active)                                    \
    TracyVkNamedZoneC(context, zone, commands, name, 0, active)
#define TracyVkZoneC(context, commands, name, rgb)                                                 \
    TracyVkNamedZoneC(context, WEFT_UNIQUE_, commands, name, rgb, true)
#define TracyVkZone(context, commands, name) TracyVkZoneC(context, commands, name, 0)
#define TracyVkZoneTransient(context, zone, commands, name, active)                                \
    WEFT_TRACY_(::tracy::VkCtxScope zone(                                                          \
                    context, weft_site{0, name, TracyFile, TracyFunction, TracyLine, 0}, commands, \
                    active);)

// A GPU zone has no stack.
#define TracyVkNamedZoneCS(context, zone, commands, name, rgb, depth, active)                      \
    TracyVkNamedZoneC(context, zone, commands, name, rgb, (WEFT_TRACY_USE_(depth), active))
#define TracyVkNamedZoneS(context, zone, commands, name, depth, active)                            \
    TracyVkNamedZoneCS(context, zone, commands, name, 0, depth, active)
#define TracyVkZoneCS(context, commands, name, rgb, depth)                                         \
    TracyVkNamedZoneCS(context, WEFT_UNIQUE_, commands, name, rgb, depth, true)
#define TracyVkZoneS(context, commands, name, depth)                                               \
    TracyVkZoneCS(context, commands, name, 0, depth)
#define TracyVkZoneTransientS(context, zone, commands, name, depth, active)                        \
    TracyVkZoneTransient(context, zone, commands, name, (WEFT_TRACY_USE_(depth), active))

#define TracyVkContext(...) WEFT_TRACY_OR_(::tracy::CreateVkContext(__VA_ARGS__);, nullptr)
#define TracyVkContextCalibrated(...) TracyVkContext(__VA_ARGS__)
#define TracyVkContextHostCalibrated(...) TracyVkContext(__VA_ARGS__)
#define TracyVkDestroy(context) WEFT_TRACY_(WEFT_TRACY_NOTHING_(context);)
#define TracyVkContextName(...) WEFT_TRACY_(WEFT_TRACY_NOTHING_(__VA_ARGS__);)
#define TracyVkCollect(...) WEFT_TRACY_(WEFT_TRACY_NOTHING_(__VA_ARGS__);)
#define TracyVkCollectHost(context) WEFT_TRACY_(WEFT_TRACY_NOTHING_(context);)

#endif
