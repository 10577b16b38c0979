// Tracy's macros for OpenGL. `weft record --gpu` makes and collects the queries.
#ifndef WEFT_TRACY_OPENGL_HPP
#define WEFT_TRACY_OPENGL_HPP

#include "Tracy.hpp"

namespace tracy {

#if WEFT_TRACY_ENABLED_
class GpuCtxScope {
  public:
    WEFT_METHOD_ GpuCtxScope(weft_site &site, bool is_wanted) noexcept
        : is_active_(is_wanted && WEFT_IS_ACTIVE_) {
        if (is_active_)
            weft_gpu_begin(&site);
    }
    WEFT_METHOD_ GpuCtxScope(weft_site &&site, bool is_wanted) noexcept
        : GpuCtxScope(site, is_wanted) {}
    GpuCtxScope(const GpuCtxScope &) = delete;
    GpuCtxScope &operator=(const GpuCtxScope &) = delete;
    WEFT_METHOD_ ~GpuCtxScope() {
        if (is_active_)
            weft_gpu_end();
    }

  private:
    bool is_active_;
};
#endif

} // namespace tracy

#ifdef TRACY_OPENGL_DISABLE
#define WEFT_TRACY_GL_(...)
#else
#define WEFT_TRACY_GL_(...) WEFT_TRACY_(__VA_ARGS__)
#endif

#define WEFT_TRACY_GPU_ZONE_(site, zone, name, rgb, active)                                        \
    WEFT_TRACY_GL_(WEFT_TRACY_SITE_(site, name, rgb); ::tracy::GpuCtxScope zone(site, active);)

#define TracyGpuNamedZoneC(zone, name, rgb, active)                                                \
    WEFT_TRACY_GPU_ZONE_(WEFT_UNIQUE_, zone, name, rgb, active)
#define TracyGpuNamedZone(zone, name, active) TracyGpuNamedZoneC(zone, name, 0, active)
#define TracyGpuZoneC(name, rgb) TracyGpuNamedZoneC(WEFT_UNIQUE_, name, rgb, true)
#define TracyGpuZone(name) TracyGpuZoneC(name, 0)
#define TracyGpuZoneTransient(zone, name, active)                                                  \
    WEFT_TRACY_GL_(::tracy::GpuCtxScope zone(                                                      \
                       weft_site{0, name, TracyFile, TracyFunction, TracyLine, 0}, active);)

// A GPU zone has no stack.
#define TracyGpuNamedZoneCS(zone, name, rgb, depth, active)                                        \
    TracyGpuNamedZoneC(zone, name, rgb, (WEFT_TRACY_USE_(depth), active))
#define TracyGpuNamedZoneS(zone, name, depth, active)                                              \
    TracyGpuNamedZoneCS(zone, name, 0, depth, active)
#define TracyGpuZoneCS(name, rgb, depth) TracyGpuNamedZoneCS(WEFT_UNIQUE_, name, rgb, depth, true)
#define TracyGpuZoneS(name, depth) TracyGpuZoneCS(name, 0, depth)
#define TracyGpuZoneTransientS(zone, name, depth, active)                                          \
    TracyGpuZoneTransient(zone, name, (WEFT_TRACY_USE_(depth), active))

#define TracyGpuContext WEFT_TRACY_GL_(TracyNoop;)
#define TracyGpuCollect WEFT_TRACY_GL_(TracyNoop;)
#define TracyGpuContextName(...) WEFT_TRACY_GL_(WEFT_TRACY_NOTHING_(__VA_ARGS__);)

#endif
