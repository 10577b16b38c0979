// As much of EGL and GLES as clearing.gs uses.
[CCode (cheader_filename = "EGL/egl.h,EGL/eglext.h,GLES2/gl2.h", lower_case_cprefix = "")]
namespace GL {
    public const int EGL_PLATFORM_SURFACELESS_MESA;
    public const int EGL_SURFACE_TYPE;
    public const int EGL_PBUFFER_BIT;
    public const int EGL_RED_SIZE;
    public const int EGL_WIDTH;
    public const int EGL_HEIGHT;
    public const int EGL_CONTEXT_CLIENT_VERSION;
    public const int EGL_NONE;
    public const int GL_COLOR_BUFFER_BIT;
    public const int GL_RGBA;
    public const int GL_UNSIGNED_BYTE;

    public void* eglGetPlatformDisplay (int platform, void* native, void* attributes);
    public bool eglInitialize (void* display, int* major, int* minor);
    public bool eglChooseConfig (void* display, int* attributes, out void* config, int room, out int count);
    public void* eglCreatePbufferSurface (void* display, void* config, int* attributes);
    public void* eglCreateContext (void* display, void* config, void* shared, int* attributes);
    public bool eglMakeCurrent (void* display, void* draw, void* read, void* context);
    public bool eglSwapBuffers (void* display, void* surface);
    public void glClearColor (float red, float green, float blue, float alpha);
    public void glClear (int mask);
    public void glReadPixels (int x, int y, int width, int height, int format, int type, void* pixels);
}
