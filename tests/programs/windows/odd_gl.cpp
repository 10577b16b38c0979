// Calls odd_driver.c, and prints all that it can see of that.
#define NOGDI
#include <windows.h>

#include <csetjmp>
#include <cstdio>

extern "C" {
void glFlush();
void glFinish();
void glMap2d(unsigned, double, double, int, int, double, double, int, int, const double *);
void set_callback(void (*function)());
void set_context(int number);
void *wglGetProcAddress(const char *name);
}

template <typename Function> static Function *look_up(const char *name) {
    return reinterpret_cast<Function *>(wglGetProcAddress(name));
}

static jmp_buf escape;
static void *raw_escape[5];

static void leave_in_every_way() {
    set_callback([] { throw 1; });
    try {
        glFinish();
    } catch (int) {
        glFlush();
    }
    set_callback([] { longjmp(escape, 1); });
    if (!setjmp(escape))
        glFinish();
    glFlush();
    set_callback([] { __builtin_longjmp(raw_escape, 1); });
    if (!__builtin_setjmp(raw_escape))
        glFinish();
    glFlush();
}

int main() {
    glMap2d(0xdb7, 0.5, 1.5, 2, 3, 4.5, 5.5, 6, 7, nullptr);
    SetLastError(5);
    glFlush();
    DWORD error = GetLastError();
    printf("error %lu\n", error);
    auto *first = look_up<int()>("glCreateProgram");
    set_context(1);
    auto *second = look_up<int()>("glCreateProgram");
    printf("contexts %d", first());
    printf(" %d, equal %d\n", second(), second == look_up<int()>("glCreateProgram"));
    printf("%p %p\n", wglGetProcAddress("glNoSuchFunction"), wglGetProcAddress("glCreateShader"));
    printf("%g\n", look_up<float(unsigned, int, int)>("glGetPathLengthNV")(1, 2, 3));
    printf("%ld\n", look_up<long(long, long, long, long, long, long, long)>("glNewerThanWeft")(
                        1, 2, 3, 4, 5, 6, 7));
    set_callback(glFlush);
    glFinish();
    leave_in_every_way();
}

#ifdef SYSTEM_RESOLVER
// The helper of delayed imports, as Windows' own DLLs have it.
extern "C" void *__delayLoadHelper2(const void *descriptor, void *thunk) {
    using Resolver = void *(void *, const void *, void *, void *, void *, ULONG);
    auto *resolve = reinterpret_cast<void *>(
        GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "ResolveDelayLoadedAPI"));
    return reinterpret_cast<Resolver *>(resolve)(GetModuleHandleW(nullptr), descriptor, nullptr,
                                                 nullptr, thunk, 0);
}
#endif
