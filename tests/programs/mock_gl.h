#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { GPU_DISJOINT = 0x8fbb };

// The clock gets 36 bits.
void mock_wrap_in(int64_t delay_ns);
void mock_shift_clock(int64_t step_ns, bool sets_flag);
void mock_reuse_handles(void);

void *eglCreateContext(void *display, void *config, void *shared, const int32_t *attributes);
unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context);
unsigned eglTerminate(void *display);
unsigned eglSwapBuffers(void *display, void *surface);
unsigned eglDestroySurface(void *display, void *surface);
void *eglGetProcAddress(const char *name);
void glClear(uint32_t mask);
void glGetIntegerv(uint32_t what, int32_t *value);
void glPushDebugGroup(uint32_t source, uint32_t id, int32_t length, const char *name);
void glPopDebugGroup(void);
