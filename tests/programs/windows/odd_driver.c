// An OpenGL driver that does all that real ones may.
#define NOGDI
#include <stdio.h>
#include <string.h>
#include <windows.h>

#define EXPORT __declspec(dllexport)

static int context;
static void (*callback)(void);

// What makes a DLL a driver.
EXPORT BOOL DrvValidateVersion(ULONG version) {
    return version != 0;
}

EXPORT void glFlush(void) {
    SetLastError(GetLastError() + 1);
}

// As a driver reaches its own functions.
EXPORT void glFinish(void) {
    GetProcAddress(GetModuleHandleA("odd_driver.dll"), "glFlush")();
    if (callback)
        callback();
}

EXPORT void set_callback(void (*function)(void)) {
    callback = function;
}

EXPORT void set_context(int number) {
    context = number;
}

EXPORT void glMap2d(unsigned target, double u1, double u2, int ustride, int uorder, double v1,
                    double v2, int vstride, int vorder, const double *points) {
    printf("%x %g %g %d %d %g %g %d %d %p\n", target, u1, u2, ustride, uorder, v1, v2, vstride,
           vorder, (const void *)points);
}

static int first_program(void) {
    return 1;
}

static int second_program(void) {
    return 2;
}

static float path_length(unsigned path, int start, int count) {
    return (float)(path + (unsigned)(start + count)) / 4;
}

static long newer(long a, long b, long c, long d, long e, long f, long g) {
    return a + b + c + d + e * f * g;
}

EXPORT void *wglGetProcAddress(const char *name) {
    if (strcmp(name, "glCreateProgram") == 0)
        return context ? second_program : first_program;
    return strcmp(name, "glGetPathLengthNV") == 0 ? (void *)path_length
           : strcmp(name, "glNewerThanWeft") == 0 ? (void *)newer
           : strcmp(name, "glCreateShader") == 0  ? (void *)2
                                                  : NULL;
}
