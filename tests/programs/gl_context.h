// A GL context that needs no display.
#pragma once

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <stdio.h>
#include <stdlib.h>

enum { SURFACE_SIDE = 64 };

struct gl_context {
    EGLDisplay display;
    EGLSurface surface;
    EGLContext context;
};

// Makes it current. `api` is EGL_OPENGL_API or EGL_OPENGL_ES_API.
static inline struct gl_context open_context(EGLenum api) {
    EGLint kind = api == EGL_OPENGL_API ? EGL_OPENGL_BIT : EGL_OPENGL_ES2_BIT, count = 0;
    const EGLint wishes[] = {
        EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, kind, EGL_RED_SIZE, 8, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, SURFACE_SIDE, EGL_HEIGHT, SURFACE_SIDE, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE};
    struct gl_context gl = {.display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, 0, 0)};
    EGLConfig config;
    if (eglInitialize(gl.display, NULL, NULL) && eglBindAPI(api) &&
        eglChooseConfig(gl.display, wishes, &config, 1, &count) && count) {
        gl.surface = eglCreatePbufferSurface(gl.display, config, size);
        gl.context = eglCreateContext(gl.display, config, EGL_NO_CONTEXT, version);
    }
    if (!gl.context || !eglMakeCurrent(gl.display, gl.surface, gl.surface, gl.context)) {
        fprintf(stderr, "no GL context: EGL error %#x\n", eglGetError());
        exit(1);
    }
    return gl;
}
