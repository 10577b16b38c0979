#include "hooks/calls/gl.h"

#include "hooks/calls/gl_windows.h"
#include "hooks/calls/gpu.h"
#include "hooks/calls/hook_table.h"
#include "hooks/calls/packing.h"
#include "hooks/calls/slow_path.h"
#include "hooks/calls/timer_queries.h"

static struct weft_site frame_site = {.name = "GL"}, group_site = {.name = "debug group"};

// glPushDebugGroup(source, id, length, message)
static void push_group(const struct arch_call *call) {
    char name[CALL_MAX_STRING_BYTES + 1];
    uint32_t given = (uint32_t)call->integers[2];
    size_t length = readable_length(call->integers[3],
                                    given < CALL_MAX_STRING_BYTES ? given : CALL_MAX_STRING_BYTES);
    if (length)
        memcpy(name, (const void *)call->integers[3], length);
    name[length] = '\0';
    weft_hook_record(&(struct event){.kind = WIRE_GL_GROUP,
                                     .site = &group_site,
                                     .values = {gl_call.groups++, 1},
                                     .text = name,
                                     .length = length});
    if (calls.request.flags & WIRE_CALLS_GPU)
        gpu_begin(WIRE_GPU_GROUP, weft_hook_site(&(struct weft_site){.name = name}));
}

static void pop_group(void) {
    gpu_end(WIRE_GPU_GROUP);
    if (gl_call.groups)
        weft_hook_record(&(struct event){
            .kind = WIRE_GL_GROUP, .site = &group_site, .values = {--gl_call.groups}, .text = ""});
}

static void begin_swap(const struct hooked_call *hooked_call) {
    static uint32_t sites[MOST_WINDOWS];
    unsigned window =
        gl_window_number(gl_window_of(hooked_call->hook, hooked_call->call->integers));
    gl_call.argument = window;
    if (!(calls.request.flags & WIRE_CALLS_GPU))
        return;
    window = gpu_own_window_number(window);
    char name[WINDOW_NAME_BYTES];
    if (!__atomic_load_n(&sites[window], __ATOMIC_RELAXED))
        __atomic_store_n(
            &sites[window],
            weft_hook_site(&(struct weft_site){.name = window_name(name, "frame", window)}),
            __ATOMIC_RELAXED);
    gpu_end_frame(__atomic_load_n(&sites[window], __ATOMIC_RELAXED));
}

static void end_swap(unsigned window) {
    char name[WINDOW_NAME_BYTES];
    struct event mark = {.kind = window ? WIRE_FRAME_NAMED : WIRE_FRAME, .site = &frame_site};
    if (window) {
        mark.text = window_name(name, frame_site.name, window);
        mark.length = strlen(mark.text);
    }
    weft_hook_record(&mark);
    gpu_collect();
}

// Reading the flag clears it, so the program is told of what weft has read, and weft of what the
// program has. `name` is that of the getter, which wrote to `result`.
static void share_disjoint_flag(const char *name, void *result) {
    const char *type = name + strlen("glGet");
    if (*type == 'B' && gpu_share_disjoint(*(uint8_t *)result))
        *(uint8_t *)result = 1;
    else if (*type == 'F' && gpu_share_disjoint(*(float *)result != 0))
        *(float *)result = 1;
    else if (strcmp(type, "Integerv") == 0 && gpu_share_disjoint(*(int32_t *)result))
        *(int32_t *)result = 1;
    else if (strchr(type, '6') && gpu_share_disjoint(*(int64_t *)result))
        *(int64_t *)result = 1;
}

static int context_argument(enum role role) {
    return role == ROLE_WGL_MAKE_CURRENT ? 1 : role == ROLE_GL_MAKE_CURRENT ? 2 : 3;
}

void gl_before(void *context) {
    const struct hooked_call *hooked_call = context;
    const uint64_t *arguments = hooked_call->call->integers;
    int error = os_last_error();
    switch (hooked_call->hook->role) {
    case ROLE_GL_LOOKUP:
        gl_call.argument = arguments[0];
        break;
    case ROLE_GL_SWAP:
        begin_swap(hooked_call);
        break;
    case ROLE_GL_PUSH_GROUP:
        push_group(hooked_call->call);
        break;
    case ROLE_GL_BEGIN:
        gpu_begin(WIRE_GPU_DRAW, hook_site(hooked_call->hook));
        gpu_forbid(GPU_IN_PRIMITIVE, true);
        break;
    case ROLE_GL_DRAW:
        gpu_begin(WIRE_GPU_DRAW, hook_site(hooked_call->hook));
        break;
    case ROLE_GL_NEW_LIST:
        gpu_forbid(GPU_IN_LIST, true);
        break;
    case ROLE_GL_BIND_BUFFER:
        gpu_see_buffer_binding((uint32_t)arguments[0]);
        break;
    case ROLE_GL_MAKE_CURRENT:
    case ROLE_GL_MAKE_CURRENT_READ:
    case ROLE_WGL_MAKE_CURRENT:
        gl_call.argument = arguments[context_argument(hooked_call->hook->role)];
        gl_call.display = hooked_call->hook->name[0] == 'e' ? arguments[0] : 0;
        gpu_leave_context(gl_call.argument);
        break;
    case ROLE_GL_DESTROY_WINDOW:
        gl_window_forget(arguments[1]);
        break;
    case ROLE_WGL_DELETE_CONTEXT:
    case ROLE_GL_DESTROY_CONTEXT:
        // EGL's windows end with calls of their own.
        if (hooked_call->hook->name[0] != 'e')
            gl_windows_doubt();
        gpu_destroy_context(arguments[hooked_call->hook->role == ROLE_GL_DESTROY_CONTEXT]);
        break;
    case ROLE_GL_TERMINATE:
        gl_windows_doubt();
        gpu_destroy_contexts_of(arguments[0]);
        break;
    case ROLE_GL_RELEASE_THREAD:
        gpu_abandon_context();
        break;
    case ROLE_GL_GET:
        gl_call.argument = (uint32_t)arguments[0] == GL_GPU_DISJOINT ? arguments[1] : 0;
        break;
    default:
        break;
    }
    os_set_last_error(error);
}

void gl_after(void *context) {
    const struct hooked_call *hooked_call = context;
    struct arch_call *call = hooked_call->call;
    int error = os_last_error();
    switch (hooked_call->hook->role) {
    case ROLE_GL_LOOKUP:
        call->result = hook_for_gl_pointer((const char *)gl_call.argument, call->result);
        break;
    case ROLE_GL_SWAP:
        end_swap((unsigned)gl_call.argument);
        break;
    case ROLE_GL_POP_GROUP:
        pop_group();
        break;
    case ROLE_GL_CREATE_CONTEXT:
        // Whichever had that handle is gone, perhaps with the connection to its display.
        gpu_forget_context(call->result);
        break;
    case ROLE_GL_GET:
        if (gl_call.argument)
            share_disjoint_flag(hooked_call->hook->name, (void *)gl_call.argument);
        break;
    case ROLE_GL_END:
        gpu_forbid(GPU_IN_PRIMITIVE, false);
        gpu_end(WIRE_GPU_DRAW);
        break;
    case ROLE_GL_DRAW:
        gpu_end(WIRE_GPU_DRAW);
        break;
    case ROLE_GL_END_LIST:
        gpu_forbid(GPU_IN_LIST, false);
        break;
    case ROLE_GL_FINISH:
        gpu_collect();
        break;
    case ROLE_GL_MAKE_CURRENT:
    case ROLE_GL_MAKE_CURRENT_READ:
    case ROLE_WGL_MAKE_CURRENT:
        if ((uint32_t)call->result)
            gpu_enter_context(gl_call.argument, gl_call.display);
        break;
    default:
        break;
    }
    os_set_last_error(error);
}
