// calls COUNT: prints the wall-clock nanoseconds of one call, which include any wait for a
// profiler. -DLIBRARY builds only the function that is called, -DWHOLE both parts, -DUSDT puts a
// probe into it, and -DGL and -DVULKAN call those.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef USDT
#include <sys/sdt.h>
#endif

void called(long number);

#if defined(LIBRARY) || defined(WHOLE)
__attribute__((noipa)) void called(long number) {
#ifdef USDT
    DTRACE_PROBE1(bench, called, number);
#endif
    (void)number;
}
#endif

#ifdef GL
#include "../../tests/programs/gl_context.h"

#include <GLES2/gl2.h>

// Cheap in the driver, and with five arguments that are not the same each time.
#define called(number) glVertexAttrib4f(1, (float)(number), 0.5f, -0.25f, 1)
#endif

#ifdef VULKAN
#include "../../tests/programs/vulkan_setup.h"

static VkCommandBuffer commands;

// The same, and now and then the buffer is emptied.
static inline void draw(long number) {
    if (number % 1024 == 0)
        vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo)INFO(COMMAND_BUFFER_BEGIN_INFO));
    vkCmdDraw(commands, 36, 1, (uint32_t)number, 0);
}
#define called draw
#endif

#ifndef LIBRARY
static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    long count = argc > 1 ? atol(argv[1]) : 1;
#ifdef GL
    open_context(EGL_OPENGL_ES_API);
#elif defined(VULKAN)
    open_instance(false);
    VkDevice device = open_device(1, NULL, false);
    commands = begin_commands(device, new_pool(device), 0, NULL);
#endif
    double start_ns = now_ns();
    for (long i = 0; i < count; i++)
        called(i);
    printf("%.2f\n", (now_ns() - start_ns) / (double)count);
}
#endif
