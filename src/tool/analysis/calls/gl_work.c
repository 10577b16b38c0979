#include "analysis/calls/gl_work.h"

#include "analysis/calls/call_text.h"
#include "base/array.h"
#include "base/memory.h"
#include "patterns/gl_names.h"

enum { GL_MAP_WRITE_BIT = 2 };

static const struct {
    const char *names, *reason;
    enum graphics_wait wait;
} stalls[] = {
    {"glReadPixels glReadnPixels* glGet*TexImage* glGet*TextureImage* glGet*TextureSubImage glGet*BufferSubData*",
     "readback", WAITS_FOR_GPU},
    {"glFinish eglWaitClient eglWaitGL glXWaitGL", "finish", WAITS_FOR_GPU},
    {"glClientWaitSync* eglClientWaitSync* glFinishFence* vkWaitForFences", "fence", WAITS_FOR_GPU},
    {"vkWaitSemaphores*", "semaphore", WAITS_FOR_GPU},
    {"vkQueueWaitIdle vkDeviceWaitIdle", "idle queue", WAITS_FOR_GPU},
    {"vkGetQueryPoolResults", "query results", WAITS_FOR_GPU},
    {"vkAcquireNextImage*", "acquire", WAITS_FOR_DISPLAY},
    {"vkWaitForPresent*", "wait for present", WAITS_FOR_DISPLAY},
    {GL_SWAPS " vkQueuePresentKHR", NULL, WAITS_FOR_DISPLAY},
    {"glCompileShader* glSpecializeShader* glCreateShaderProgram* vkCreateShaderModule vkCreateShadersEXT",
     "shader compile", WAITS_FOR_NOTHING},
    {"glLinkProgram* glProgramBinary*", "shader link", WAITS_FOR_NOTHING},
    {"vkCreate*Pipelines vkCreate*Pipelines[A-Z]*", "pipeline compile", WAITS_FOR_NOTHING},
};

struct gl_function gl_function_named(const char *name) {
    struct gl_function function = {.is_graphics =
                                       glob_list_matches(GL_FUNCTIONS " " VULKAN_FUNCTIONS, name)};
    if (!function.is_graphics)
        return function;
    function.api = *name == 'v' ? TRACE_GPU_VULKAN : TRACE_GPU_OPENGL;
    function.is_draw = glob_list_matches(GL_DRAWS " vkCmdDraw*", name);
    if (glob_list_matches(
            "glBuffer*Data* glNamedBuffer*Data* glBufferStorage* glNamedBufferStorage*", name))
        function.upload = UPLOADS_BUFFER;
    else if (glob_list_matches("glMapBufferRange* glMapNamedBufferRange*", name))
        function.upload = UPLOADS_MAPPING;
    else if (
        glob_list_matches(
            "glTex*Image[123]D* glMultiTex*Image[123]D* glCompressed*Image[123]D* glDrawPixels",
            name))
        function.upload = UPLOADS_IMAGE;
    for (size_t i = 0; i < COUNT_OF(stalls); i++)
        if (glob_list_matches(stalls[i].names, name))
            function.stall = stalls[i].reason, function.wait = stalls[i].wait;
    return function;
}

const struct gl_function *gl_function_of_site(struct gl_functions *functions,
                                              const struct trace *trace, uint32_t site) {
    if (!functions->items)
        functions->items =
            memory_zeroed((size_t)trace_last_id(trace, TRACE_SITES) + 1, sizeof *functions->items);
    struct known_gl_function *item = &functions->items[site];
    if (!item->is_known)
        *item = (struct known_gl_function){true, gl_function_named(trace_site(trace, site)->name)};
    return &item->function;
}

static uint64_t components_of(uint64_t format) {
    switch (format) {
    case 0x1908: // GL_RGBA
    case 0x80e1: // GL_BGRA
    case 0x8000: // GL_ABGR_EXT
    case 0x8c42: // GL_SRGB_ALPHA
    case 0x8d99: // GL_RGBA_INTEGER
    case 0x8d9b: // GL_BGRA_INTEGER
        return 4;
    case 0x1907: // GL_RGB
    case 0x80e0: // GL_BGR
    case 0x8c40: // GL_SRGB
    case 0x8d98: // GL_RGB_INTEGER
    case 0x8d9a: // GL_BGR_INTEGER
        return 3;
    case 0x190a: // GL_LUMINANCE_ALPHA
    case 0x8227: // GL_RG
    case 0x8228: // GL_RG_INTEGER
        return 2;
    default:
        return 1;
    }
}

static uint64_t pixel_bytes(uint64_t format, uint64_t type) {
    switch (type) {
    case 0x1400 ... 0x1401: // bytes
        return components_of(format);
    case 0x1402 ... 0x1403: // shorts
    case 0x140b:            // GL_HALF_FLOAT
    case 0x8d61:            // GL_HALF_FLOAT_OES
        return 2 * components_of(format);
    case 0x1404 ... 0x1406: // ints and floats
        return 4 * components_of(format);
    case 0x8032: // GL_UNSIGNED_BYTE_3_3_2
    case 0x8362: // GL_UNSIGNED_BYTE_2_3_3_REV
        return 1;
    case 0x8033 ... 0x8034: // packed into a short
    case 0x8363 ... 0x8366:
        return 2;
    case 0x8dad: // GL_FLOAT_32_UNSIGNED_INT_24_8_REV
        return 8;
    default: // packed into an int
        return 4;
    }
}

static bool is_named(const struct call_value *value, const char *name) {
    return strlen(name) == (size_t)value->name.length &&
           memcmp(value->name.start, name, strlen(name)) == 0;
}

// The argument of that name; `absent` if there is none, and 0 if it is negative.
static uint64_t argument(struct call_arguments arguments, const char *name, uint64_t absent) {
    for (struct call_value value; call_arguments_next(&arguments, &value);)
        if (is_named(&value, name))
            return (int64_t)value.bits < 0 ? 0 : value.bits;
    return absent;
}

static uint64_t image_bytes(struct call_arguments arguments) {
    if (argument(arguments, "data", 0) || argument(arguments, "bits", 0))
        return argument(arguments, "imageSize", 0);
    if (!argument(arguments, "pixels", 0))
        return 0;
    return argument(arguments, "width", 0) * argument(arguments, "height", 1) *
           argument(arguments, "depth", 1) *
           pixel_bytes(argument(arguments, "format", 0), argument(arguments, "type", 0));
}

uint64_t gl_uploaded_bytes(const struct trace *trace, const struct trace_call *call,
                           enum gl_upload upload) {
    if (upload == UPLOADS_NOTHING)
        return 0;
    struct call_arguments arguments = call_arguments_of(trace, call);
    if (upload == UPLOADS_BUFFER)
        return argument(arguments, "data", 0) ? argument(arguments, "size", 0) : 0;
    if (upload == UPLOADS_MAPPING)
        return argument(arguments, "access", 0) & GL_MAP_WRITE_BIT
                   ? argument(arguments, "length", 0)
                   : 0;
    return image_bytes(arguments);
}
