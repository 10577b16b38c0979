// A window for gl_scene.c. What opengl32 exports is linked, or with -DGET_PROC_ADDRESS looked up.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SURFACE_SIDE = 64, EGL_OPENGL_API, EGL_OPENGL_ES_API };

static _Thread_local HDC device;

// Under Wine a desktop keeps the display of its first program, and other tests' programs have none.
static void move_to_own_desktop(void) {
    char name[32];
    snprintf(name, sizeof name, "desktop %lu", GetCurrentProcessId());
    SetThreadDesktop(CreateDesktopA(name, NULL, NULL, 0, GENERIC_ALL, NULL));
}

static void open_window(int api) {
    (void)api;
    move_to_own_desktop();
    device = GetDC(CreateWindowA("STATIC", "", WS_POPUP | WS_VISIBLE, 0, 0, SURFACE_SIDE,
                                 SURFACE_SIDE, NULL, NULL, NULL, NULL));
    PIXELFORMATDESCRIPTOR format = {
        .nSize = sizeof format, .dwFlags = PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER, .cColorBits = 24};
    SetPixelFormat(device, ChoosePixelFormat(device, &format), &format);
    if (!wglMakeCurrent(device, wglCreateContext(device))) {
        fprintf(stderr, "no GL context: error %lu\n", GetLastError());
        exit(1);
    }
}

#ifdef GET_PROC_ADDRESS
static void *exported(const char *name) {
    return (void *)GetProcAddress(GetModuleHandleA("opengl32.dll"), name);
}

static void swap(void) {
    ((__typeof__(SwapBuffers) *)exported("wglSwapBuffers"))(device);
}
#else
#define LINKED(function) strcmp(name, #function) == 0 ? (void *)(function):

static void *exported(const char *name) {
    // clang-format off
    return LINKED(glTexImage2D) LINKED(glClearColor) LINKED(glClear) LINKED(glDrawArrays)
        LINKED(glReadPixels) LINKED(glEnable) LINKED(glGetError) LINKED(glFinish) NULL;
    // clang-format on
}

static void swap(void) {
    SwapBuffers(device);
}
#endif

static void *look_up(const char *name) {
    void *function = exported(name);
    return function ? function : (void *)wglGetProcAddress(name);
}

#define LOOK_UP(name) look_up(name)
