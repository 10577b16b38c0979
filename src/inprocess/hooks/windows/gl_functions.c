// Finds GL's functions, for the program and for weft's own queries.
#include "hooks/calls/gl.h"
#include "hooks/calls/hook_table.h"
#include "hooks/calls/timer_queries.h"
#include "hooks/calls/user_rules.h"
#include "hooks/windows/replacements.h"

#include <windows.h>

// Some drivers' wglGetProcAddress fails with -1, 1, 2 or 3.
static bool is_failure(uint64_t function) {
    return function + 1 <= 4;
}

uint64_t hook_for_gl_pointer(const char *name, uint64_t function) {
    if (!name || is_failure(function) || hook_of_stub(function) || !gl_rules_want(name))
        return function;
    struct verdict verdict = gl_rules_judge(name);
    user_rules_apply(&verdict, (struct call_ends){name, .callee = "opengl32.dll"});
    return stub_for(name, function, &verdict);
}

static void *exported(const wchar_t *library, const char *name) {
    HMODULE module = GetModuleHandleW(library);
    return module ? (void *)GetProcAddress(module, name) : NULL;
}

// wglGetProcAddress knows only what came after GL 1.1.
static void *look_up_in_wgl(const char *name) {
    void *function = exported(L"opengl32.dll", name);
    gl_lookup *look_up = exported(L"opengl32.dll", "wglGetProcAddress");
    if (!function && look_up)
        function = look_up(name);
    return is_failure((uintptr_t)function) ? NULL : function;
}

gl_lookup *gl_find_lookup(bool is_egl) {
    return is_egl ? (gl_lookup *)exported(L"libEGL.dll", "eglGetProcAddress") : look_up_in_wgl;
}

// A window may give out another device context for each frame.
uint64_t gl_window_of(const struct hook *swap, const uint64_t *arguments) {
    if (swap->name[0] == 'e')
        return arguments[1];
    HWND(WINAPI * window_of)(HDC) = exported(L"user32.dll", "WindowFromDC");
    HWND window = window_of ? window_of((HDC)arguments[0]) : NULL;
    return window ? (uintptr_t)window : arguments[0];
}
