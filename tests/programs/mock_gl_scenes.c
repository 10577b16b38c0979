// Draws on mock_gl.c.
#include "mock_gl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

enum { FRAMES = 20 };

static char display[1], windows[3];

static void open_context(void) {
    eglMakeCurrent(display, windows, windows, eglCreateContext(display, NULL, NULL, NULL));
}

static void draw(int window) {
    glClear(0);
    eglSwapBuffers(display, &windows[window]);
}

static void groups(void) {
    for (int frame = 0; frame < FRAMES; frame++) {
        WEFT_BEGIN("render");
        glPushDebugGroup(0, 0, -1, "scene");
        WEFT_ZONE_TEXT("mine");
        WEFT_END();
        usleep(2000);
        WEFT_BEGIN("present");
        glPopDebugGroup();
        glPopDebugGroup();
        draw(0);
        WEFT_END();
    }
}

static void two_windows(void) {
    for (int frame = 0; frame < FRAMES; frame++) {
        if (frame == FRAMES / 2)
            eglDestroySurface(display, &windows[1]);
        draw(0);
        draw(frame < FRAMES / 2 ? 1 : 2);
    }
}

static void disturb(int64_t step_ns, bool sets_flag, bool asks_at_once) {
    for (int frame = 0; frame < FRAMES; frame++) {
        int32_t flag = 0;
        glClear(0);
        if (frame == FRAMES / 2)
            mock_shift_clock(step_ns, sets_flag);
        if (asks_at_once)
            glGetIntegerv(GPU_DISJOINT, &flag);
        printf("%d", flag);
        eglSwapBuffers(display, windows);
        glGetIntegerv(GPU_DISJOINT, &flag);
        printf("%d ", flag);
    }
}

static void terminate_often(void) {
    for (int round = 0; round < 100; round++) {
        open_context();
        draw(0);
        eglMakeCurrent(display, NULL, NULL, NULL);
        eglTerminate(display);
    }
}

int main(int count, char **arguments) {
    const char *scene = count > 1 ? arguments[1] : "";
    if (strcmp(scene, "wrap") == 0)
        mock_wrap_in(10000000);
    if (strcmp(scene, "reuse") == 0)
        mock_reuse_handles();
    open_context();
    if (strcmp(scene, "groups") == 0)
        groups();
    else if (strcmp(scene, "windows") == 0)
        two_windows();
    else if (strcmp(scene, "wrap") == 0)
        disturb(0, false, false);
    else if (count > 2)
        disturb(strtoll(arguments[2], NULL, 10), strcmp(scene, "silent") != 0,
                strcmp(scene, "asked") == 0);
    else
        terminate_often();
}
