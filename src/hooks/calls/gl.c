#include "hooks/calls/gl.h"

#include "hooks/calls/gpu.h"
#include "hooks/calls/hook_table.h"
#include "hooks/calls/packing.h"
#include "hooks/calls/slow_passage.h"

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
    weft_hook_record(&(struct event){
        .kind = WIRE_BEGIN_NAMED, .site = &group_site, .text = name, .length = length});
    if (calls.request.flags & WIRE_CALLS_GPU)
        gpu_begin(WIRE_GPU_GROUP, weft_hook_site(&(struct weft_site){.name = name}));
}

static int context_argument(enum role role) {
    return role == ROLE_WGL_MAKE_CURRENT ? 1 : role == ROLE_GL_MAKE_CURRENT ? 2 : 3;
}

void gl_before(void *context) {
    const struct passage *passage = context;
    const uint64_t *arguments = passage->call->integers;
    int error = os_last_error();
    switch (passage->hook->role) {
    case ROLE_GL_LOOKUP:
        gl_call.argument = arguments[0];
        break;
    case ROLE_GL_SWAP:
        gpu_end(WIRE_GPU_FRAME);
        break;
    case ROLE_GL_PUSH_GROUP:
        push_group(passage->call);
        break;
    case ROLE_GL_BEGIN:
        gpu_begin(WIRE_GPU_DRAW, hook_site(passage->hook));
        gpu_forbid(GPU_IN_PRIMITIVE, true);
        break;
    case ROLE_GL_DRAW:
        gpu_begin(WIRE_GPU_DRAW, hook_site(passage->hook));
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
        gl_call.argument = arguments[context_argument(passage->hook->role)];
        gpu_leave_context(gl_call.argument);
        break;
    case ROLE_WGL_DELETE_CONTEXT:
        gpu_destroy_context(arguments[0]);
        break;
    case ROLE_GL_DESTROY_CONTEXT:
        gpu_destroy_context(arguments[1]);
        break;
    case ROLE_GL_TERMINATE:
        gpu_abandon_context();
        break;
    default:
        break;
    }
    os_set_last_error(error);
}

void gl_after(void *context) {
    const struct passage *passage = context;
    struct arch_call *call = passage->call;
    int error = os_last_error();
    switch (passage->hook->role) {
    case ROLE_GL_LOOKUP:
        call->result = hook_for_gl_pointer((const char *)gl_call.argument, call->result);
        break;
    case ROLE_GL_SWAP:
        weft_hook_record(&(struct event){.kind = WIRE_FRAME, .site = &frame_site});
        gpu_collect();
        break;
    case ROLE_GL_POP_GROUP:
        gpu_end(WIRE_GPU_GROUP);
        weft_hook_record(&(struct event){.kind = EVENT_END, .site = &group_site});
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
            gpu_enter_context(gl_call.argument, passage->hook->name[0] == 'e');
        break;
    default:
        break;
    }
    os_set_last_error(error);
}
