// Each of Tracy's macros for OpenGL, in a context without a window.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>

#include <tracy/TracyOpenGL.hpp>

int main() {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API))
        return 1;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
    if (!eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        return 1;
    TracyGpuContext;
    TracyGpuContextName("context", 7);
    // clang-format off
    { TracyGpuZone("pass"); }
    { TracyGpuZoneC("pass", 0xff); }
    { TracyGpuZoneS("pass", 8); }
    { TracyGpuZoneCS("pass", 0xff, 8); }
    { TracyGpuNamedZone(zone, "pass", true); }
    { TracyGpuNamedZoneC(zone, "pass", 0xff, true); }
    { TracyGpuNamedZoneS(zone, "pass", 8, true); }
    { TracyGpuNamedZoneCS(zone, "pass", 0xff, 8, true); }
    { TracyGpuNamedZone(zone, "off", false); }
    { TracyGpuZoneTransient(zone, "transient", true); }
    { TracyGpuZoneTransientS(zone, "transient", 8, true); }
    // clang-format on
    glFinish();
    TracyGpuCollect;
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display);
}
