#include "hooks/calls/gl_rules.h"

#include "patterns/gl_names.h"
#include "search/partition_point.h"

static const struct role_of_names gl_roles[] = {
    {ROLE_GL_LOOKUP, "eglGetProcAddress glXGetProcAddress* wglGetProcAddress"},
    {ROLE_GL_SWAP, GL_SWAPS},
    {ROLE_GL_PUSH_GROUP, "glPushDebugGroup*"},
    {ROLE_GL_POP_GROUP, "glPopDebugGroup*"},
    {ROLE_GL_BEGIN, "glBegin"},
    {ROLE_GL_END, "glEnd"},
    {ROLE_GL_DRAW, GL_DRAWS " glClear glClearBuffer[fiu]* glBlit*Framebuffer* glDispatchCompute*"},
    {ROLE_GL_NEW_LIST, "glNewList"},
    {ROLE_GL_END_LIST, "glEndList"},
    {ROLE_GL_BIND_BUFFER, "glBindBuffer glBindBufferARB"},
    {ROLE_GL_FINISH, "glFinish glReadPixels"},
    {ROLE_GL_MAKE_CURRENT, "glXMakeCurrent wglMakeContextCurrent*"},
    {ROLE_GL_MAKE_CURRENT_READ, "eglMakeCurrent glXMakeContextCurrent glXMakeCurrentReadSGI"},
    {ROLE_WGL_MAKE_CURRENT, "wglMakeCurrent"},
    {ROLE_WGL_DELETE_CONTEXT, "wglDeleteContext"},
    {ROLE_GL_DESTROY_CONTEXT, "eglDestroyContext glXDestroyContext"},
    {ROLE_GL_DESTROY_WINDOW, "eglDestroySurface glXDestroyWindow glXDestroyPbuffer"},
    {ROLE_GL_TERMINATE, "eglTerminate"},
    {ROLE_GL_RELEASE_THREAD, "eglReleaseThread"},
    {ROLE_GL_CREATE_CONTEXT, "eglCreateContext glXCreate*Context* wglCreate*Context*"},
    {ROLE_GL_GET, "glGetBooleanv glGetFloatv glGetIntegerv glGetInteger64v*"},
    {ROLE_NONE, "*"},
};

enum role role_in(const struct role_of_names *roles, const char *name) {
    while (!glob_list_matches(roles->names, name))
        roles++;
    return roles->role;
}

const char *find_signature(const struct signatures *signatures, const char *name) {
    size_t length = strlen(name);
    size_t at =
        PARTITION_POINT(i, 0, signatures->count, strncmp(signatures->entries[i], name, length) < 0);
    const char *entry = at < signatures->count ? signatures->entries[at] : "";
    return strncmp(entry, name, length) == 0 && entry[length] == ' ' ? entry + length + 1 : NULL;
}

// Most names fail at the first letter, which saves the search.
bool gl_rules_want(const char *name) {
    return calls.request.flags & WIRE_CALLS_GL && strchr(GL_FIRST_LETTERS, *name) &&
           glob_list_matches(GL_FUNCTIONS, name);
}

struct verdict gl_rules_judge(const char *name) {
    enum role role = role_in(gl_roles, name);
    return (struct verdict){
        .role = role < ROLE_GL_DRAW || calls.request.flags & WIRE_CALLS_GPU ? role : ROLE_NONE,
        .is_recorded = true,
        .is_gl = true,
        .signature = find_signature(&gl_signatures, name)};
}
