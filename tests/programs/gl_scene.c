// gl_scene [es|queries|contexts]: draws a few frames, and prints all that it can see of GL.
// It links GL, unless -DDLSYM, -DEGL_LOOKUP, -DGLX_LOOKUP, -DEPOXY or -DSDL says how to reach it.
// -DWRAPPER=EXPRESSION gives it a glAttachShader of its own, which calls that.
#ifdef EPOXY
#include <epoxy/gl.h>
#else
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#endif
#ifdef GLX_LOOKUP
#include <GL/glx.h>
#endif

#ifdef _WIN32
#include <GL/glext.h>
#else
#include "gl_context.h"

#include <dlfcn.h>
#endif

#include <pthread.h>
#include <string.h>
#include <weft.h>

enum { FRAMES = 5 };

#if defined(_WIN32)
#include "windows/wgl_window.h"
#elif defined(SDL)
#include "sdl.h"

static void *window;

static void open_window(EGLenum api) {
    (void)api;
    SDL_Init(SDL_INIT_VIDEO);
    window = SDL_CreateWindow("", 0, 0, SURFACE_SIDE, SURFACE_SIDE, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window))
        exit(1);
}

static void swap(void) {
    SDL_GL_SwapWindow(window);
}
#elif defined(GLX_LOOKUP)
static void open_window(EGLenum api) {
    (void)api;
    Display *display = XOpenDisplay(NULL);
    XVisualInfo *visual = glXChooseVisual(display, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes wishes = {.colormap = XCreateColormap(display, root, visual->visual, 0)};
    Window window = XCreateWindow(display, root, 0, 0, SURFACE_SIDE, SURFACE_SIDE, 0, visual->depth,
                                  InputOutput, visual->visual, CWColormap | CWBorderPixel, &wishes);
    glXMakeCurrent(display, window, glXCreateContext(display, visual, NULL, True));
}

static void swap(void) {
    glXSwapBuffers(glXGetCurrentDisplay(), glXGetCurrentDrawable());
}
#else
static _Thread_local struct gl_context gl;

static void open_window(EGLenum api) {
    gl = open_context(api);
}

static void swap(void) {
    eglSwapBuffers(gl.display, gl.surface);
}
#endif

#if defined(DLSYM)
#define LOOK_UP(name) dlsym(dlopen("libOpenGL.so.0", RTLD_LAZY), name)
#elif defined(EGL_LOOKUP)
#define LOOK_UP(name) eglGetProcAddress(name)
#elif defined(GLX_LOOKUP)
#define LOOK_UP(name) glXGetProcAddress((const GLubyte *)(name))
#elif defined(SDL) && !defined(EPOXY)
#define LOOK_UP(name) SDL_GL_GetProcAddress(name)
#endif

#ifdef LOOK_UP
#define GL(name) ((__typeof__(gl##name) *)LOOK_UP("gl" #name))
#else
#define GL(name) gl##name
#endif

#ifdef WRAPPER
void glAttachShader(GLuint program, GLuint shader) {
    puts("wrapped");
    ((PFNGLATTACHSHADERPROC)(WRAPPER))(program, shader);
}
#endif

static void attach(GLuint program, GLenum kind, const char *source) {
    GLuint shader = GL(CreateShader)(kind);
    GL(ShaderSource)(shader, 1, &source, NULL);
    GL(CompileShader)(shader);
    GL(AttachShader)(program, shader);
}

static void prepare(void) {
    GLuint program = GL(CreateProgram)();
    attach(program, GL_VERTEX_SHADER,
           "#version 100\nattribute vec4 corner; void main() { gl_Position = corner; }");
    attach(program, GL_FRAGMENT_SHADER,
           "#version 100\nvoid main() { gl_FragColor = gl_FragCoord / 64.; }");
    GL(BindAttribLocation)(program, 0, "corner");
    GL(LinkProgram)(program);
    GL(UseProgram)(program);
    GL(BindBuffer)(GL_ARRAY_BUFFER, 1);
    GL(VertexAttribPointer)(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    GL(EnableVertexAttribArray)(0);
    enum { SIDE = 8 };
    static const char texels[SIDE][SIDE][4];
    GL(TexImage2D)(GL_TEXTURE_2D, 0, GL_RGBA, SIDE, SIDE, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
}

static void draw_frame(int number) {
    const float corners[] = {-1, -1, 1, -1, (float)number / FRAMES, 1};
    GL(ClearColor)(0.25f, 0.5f, (float)number / 8, 1);
    GL(Clear)(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    GL(BufferData)(GL_ARRAY_BUFFER, sizeof corners, corners, GL_STREAM_DRAW);
    GL(PushDebugGroup)(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "scene");
    GL(DrawArrays)(GL_TRIANGLES, 0, 3);
    GL(PushDebugGroup)(GL_DEBUG_SOURCE_APPLICATION, 0, 7, "outline, and text that is no name");
    {
        WEFT_GPU_ZONE("marked");
        GL(DrawArrays)(GL_LINE_LOOP, 0, 3);
    }
    GL(PopDebugGroup)();
    GL(PopDebugGroup)();
    uint32_t pixels[SURFACE_SIDE * SURFACE_SIDE], hash = 0;
    GL(ReadPixels)(0, 0, SURFACE_SIDE, SURFACE_SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++)
        hash = hash * 31 + pixels[i];
    // The error has to outlast the swap, where weft reads its queries.
    if (number == 2)
        GL(Enable)(1);
    swap();
    printf("pixels %08x, error %#x\n", hash, GL(GetError)());
}

static void *draw_scene(void *api) {
    open_window(api ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    prepare();
    for (int number = 0; number < FRAMES; number++)
        draw_frame(number);
    GL(Finish)();
    return NULL;
}

// Queries of its own around a frame, with their results in a buffer; then old-style drawing.
static void use_queries(void) {
    GLuint queries[2], samples = 0, untouched[4] = {0};
    GL(GenQueries)(2, queries);
    GL(BindBuffer)(GL_QUERY_BUFFER, 2);
    GL(BufferData)(GL_QUERY_BUFFER, sizeof untouched, untouched, GL_DYNAMIC_READ);
    GL(BeginQuery)(GL_TIME_ELAPSED, queries[0]);
    GL(BeginQuery)(GL_SAMPLES_PASSED, queries[1]);
    draw_frame(0);
    GL(EndQuery)(GL_SAMPLES_PASSED);
    GL(EndQuery)(GL_TIME_ELAPSED);
    GL(GetQueryObjectuiv)(queries[1], GL_QUERY_RESULT, NULL);
    GL(GetBufferSubData)(GL_QUERY_BUFFER, 0, sizeof samples, &samples);
    GL(NewList)(1, GL_COMPILE);
    GL(DrawArrays)(GL_TRIANGLES, 0, 3);
    GL(EndList)();
    GL(CallList)(1);
    GL(Begin)(GL_POINTS);
    GL(Vertex2f)(0, 0);
    GL(End)();
    GL(Finish)();
    printf("samples %u, error %#x\n", samples, GL(GetError)());
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    draw_scene(strcmp(mode, "es") == 0 ? argv : NULL);
    if (strcmp(mode, "queries") == 0)
        use_queries();
    pthread_t thread;
    if (strcmp(mode, "contexts") == 0 && pthread_create(&thread, NULL, draw_scene, argv) == 0)
        pthread_join(thread, NULL);
#ifdef LOOK_UP
    printf("found %d %d, equal %d\n", !!LOOK_UP("eglNoSuchFunction"), !!LOOK_UP("glNoSuchFunction"),
           GL(Clear) == GL(Clear));
#endif
}
