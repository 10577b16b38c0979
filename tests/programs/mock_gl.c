// An EGL and GLES driver whose clock misbehaves on request, and which ends the program at any
// query that the current context does not have. Each draw takes the GPU 1 ms.
#include "mock_gl.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CONTEXTS = 200, QUERIES = 4096, QUERY_RESULT = 0x8866 };

static struct context {
    bool is_used;
    uint32_t last_query;
    uint64_t results[QUERIES];
} contexts[CONTEXTS], *current;

static int32_t bits = 64;
static uint64_t offset_ns;
static bool is_disjoint, reuses_handles;

static uint64_t real_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t gpu_ns(void) {
    return (real_ns() + offset_ns) << (64 - bits) >> (64 - bits);
}

void mock_wrap_in(int64_t delay_ns) {
    bits = 36;
    offset_ns = -(real_ns() + (uint64_t)delay_ns);
}

void mock_shift_clock(int64_t step_ns, bool sets_flag) {
    offset_ns += (uint64_t)step_ns;
    is_disjoint |= sets_flag;
}

void mock_reuse_handles(void) {
    reuses_handles = true;
}

void *eglCreateContext(void *display, void *config, void *shared, const int32_t *attributes) {
    (void)display, (void)config, (void)shared, (void)attributes;
    struct context *context = contexts;
    while (context->is_used)
        context++;
    context->is_used = true;
    context->last_query = 0;
    return context;
}

unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context) {
    (void)display, (void)draw, (void)read;
    current = context;
    return 1;
}

unsigned eglTerminate(void *display) {
    (void)display;
    for (int i = 0; reuses_handles && i < CONTEXTS; i++)
        contexts[i].is_used = false;
    return 1;
}

unsigned eglSwapBuffers(void *display, void *surface) {
    return display && surface;
}

unsigned eglDestroySurface(void *display, void *surface) {
    return display && surface;
}

void glClear(uint32_t mask) {
    (void)mask;
    for (uint64_t end_ns = real_ns() + 1000000; real_ns() < end_ns;)
        continue;
}

static void get_integer(uint32_t what, int32_t *value) {
    *value = what == GPU_DISJOINT && is_disjoint;
    is_disjoint &= what != GPU_DISJOINT;
}

void glGetIntegerv(uint32_t what, int32_t *value) {
    get_integer(what, value);
}

static const char *get_string(uint32_t what) {
    return what == 0x1f02 ? "OpenGL ES 2.0 mock" : "GL_EXT_disjoint_timer_query";
}

static void get_bits(uint32_t target, uint32_t what, int32_t *value) {
    (void)target, (void)what;
    *value = bits;
}

static void get_time(uint32_t what, int64_t *value) {
    (void)what;
    *value = (int64_t)gpu_ns();
}

static void generate(int32_t count, uint32_t *ids) {
    while (count--)
        *ids++ = ++current->last_query;
}

static void remove_queries(int32_t count, const uint32_t *ids) {
    (void)count, (void)ids;
}

static uint64_t *result_of(uint32_t id) {
    if (!id || id > current->last_query || id >= QUERIES)
        abort();
    return &current->results[id];
}

static void stamp(uint32_t id, uint32_t target) {
    (void)target;
    *result_of(id) = gpu_ns();
}

static void get_result(uint32_t id, uint32_t what, uint64_t *value) {
    *value = what == QUERY_RESULT ? *result_of(id) : 1;
}

void *eglGetProcAddress(const char *name) {
    static const struct {
        const char *name;
        void *function;
    } functions[] = {{"glGetString", get_string},   {"glGetIntegerv", get_integer},
                     {"glGetQueryivEXT", get_bits}, {"glGetInteger64vEXT", get_time},
                     {"glGenQueriesEXT", generate}, {"glDeleteQueriesEXT", remove_queries},
                     {"glQueryCounterEXT", stamp},  {"glGetQueryObjectui64vEXT", get_result}};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    return NULL;
}

void glPushDebugGroup(uint32_t source, uint32_t id, int32_t length, const char *name) {
    (void)source, (void)id, (void)length, (void)name;
}

void glPopDebugGroup(void) {}
