[indent=4]
// Clears a GLES surface for three frames, inside zones, and prints a pixel of each.
uses GL

def draw (frame: int): uint8
    var _zone = Weft.Zone ("draw")
    Weft.zone_text ("frame %d", frame)
    Weft.zone_value (frame)
    Weft.zone_color (0x336699)
    Weft.zone_stack ()
    var _gpu = Weft.GpuZone ("clear")
    glClearColor (frame * 0.2f, 0, 0, 1)
    glClear (GL_COLOR_BUFFER_BIT)
    if frame == 0
        return 0
    var _inner = Weft.Zone.named ("read %d".printf (frame))
    var pixel = new array of uint8[4]
    glReadPixels (0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel)
    return pixel[0]

def other_marks (name: string)
    Weft.thread_name (name)
    Weft.begin ("begun")
    Weft.begin_dynamic (name)
    Weft.zone_name ("%s again", name)
    Weft.end ()
    Weft.end ()
    Weft.counter ("count", 1)
    Weft.counter_dynamic (name, 2)
    Weft.frame_dynamic (name)
    Weft.alloc ("pool", name, 5)
    Weft.free ("pool", name)
    Weft.span_begin ("span", 1)
    Weft.span_end ("span", 1)
    Weft.flow_begin ("flow", 1)
    Weft.flow_step ("flow", 1)
    Weft.flow_end ("flow", 1)
    if Weft.recording ()
        Weft.message ("from %s", name)

init
    var display = eglGetPlatformDisplay (EGL_PLATFORM_SURFACELESS_MESA, null, null)
    wanted: array of int = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RED_SIZE, 8, EGL_NONE}
    size: array of int = {EGL_WIDTH, 16, EGL_HEIGHT, 16, EGL_NONE}
    version: array of int = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE}
    config: void* = null
    count: int = 0
    eglInitialize (display, null, null)
    eglChooseConfig (display, wanted, out config, 1, out count)
    var surface = eglCreatePbufferSurface (display, config, size)
    if not eglMakeCurrent (display, surface, surface, eglCreateContext (display, config, null, version))
        Process.exit (1)
    for var frame = 0 to 2
        print "%d", draw (frame)
        eglSwapBuffers (display, surface)
        Weft.frame ("scene")
    eglMakeCurrent (display, null, null, null)
    other_marks ("genie")
