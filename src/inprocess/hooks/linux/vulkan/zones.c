// The commands that make zones: render passes, labels, dispatches and draws.
#include "hooks/linux/vulkan/commands.h"

VkResult wrapped_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkRenderPass *made) {
    struct device *device = device_of(handle);
    const VkRenderPassMultiviewCreateInfo *views =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    for (uint32_t i = 0; views && i < views->subpassCount; i++)
        commands_see_views(device, views->pViewMasks[i]);
    return device->next.CreateRenderPass(handle, info, allocator, made);
}

VkResult wrapped_CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                   const VkAllocationCallbacks *allocator, VkRenderPass *made) {
    struct device *device = device_of(handle);
    for (uint32_t i = 0; i < info->subpassCount; i++)
        commands_see_views(device, info->pSubpasses[i].viewMask);
    return device->next.CreateRenderPass2(handle, info, allocator, made);
}

// One that consists of secondary buffers allows nothing else.
static void enter_subpass(struct commands *commands, bool is_of_secondaries) {
    if (!commands)
        return;
    commands->is_in_pass = commands->has_had_pass = true;
    commands->bars_stamps = is_of_secondaries;
}

static void begin_pass(VkCommandBuffer handle, VkRenderPass pass, VkSubpassContents contents) {
    static uint32_t site;
    struct commands *commands = commands_of(handle);
    commands_begin_zone(commands, WIRE_GPU_PASS,
                        site_of_object(VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass,
                                       site_named_once(&site, "render pass")));
    enter_subpass(commands, contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
}

// Nothing may come between a pass that is suspended and its next part, so they make one zone.
static void end_pass(VkCommandBuffer handle) {
    struct commands *commands = commands_of(handle);
    if (!commands)
        return;
    commands->is_in_pass = false;
    commands->bars_stamps = commands->will_suspend;
    if (!commands->will_suspend)
        commands_end_zone(commands, WIRE_GPU_PASS);
    commands->will_suspend = false;
}

void wrapped_CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                VkSubpassContents contents) {
    begin_pass(handle, info->renderPass, contents);
    device_of(handle)->next.CmdBeginRenderPass(handle, info, contents);
}

void wrapped_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                 const VkSubpassBeginInfo *subpass) {
    begin_pass(handle, info->renderPass, subpass->contents);
    device_of(handle)->next.CmdBeginRenderPass2(handle, info, subpass);
}

void wrapped_CmdNextSubpass(VkCommandBuffer handle, VkSubpassContents contents) {
    enter_subpass(commands_of(handle), contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    device_of(handle)->next.CmdNextSubpass(handle, contents);
}

void wrapped_CmdNextSubpass2(VkCommandBuffer handle, const VkSubpassBeginInfo *begun,
                             const VkSubpassEndInfo *ended) {
    enter_subpass(commands_of(handle),
                  begun->contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    device_of(handle)->next.CmdNextSubpass2(handle, begun, ended);
}

void wrapped_CmdEndRenderPass(VkCommandBuffer handle) {
    device_of(handle)->next.CmdEndRenderPass(handle);
    end_pass(handle);
}

void wrapped_CmdEndRenderPass2(VkCommandBuffer handle, const VkSubpassEndInfo *ended) {
    device_of(handle)->next.CmdEndRenderPass2(handle, ended);
    end_pass(handle);
}

void wrapped_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info) {
    static uint32_t site;
    struct device *device = device_of(handle);
    struct commands *commands = commands_of(handle);
    commands_see_views(device, info->viewMask);
    if (info->flags & (VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT))
        __atomic_store_n(&device->suspends_passes, true, __ATOMIC_RELAXED);
    if (!(info->flags & VK_RENDERING_RESUMING_BIT))
        commands_begin_zone(commands, WIRE_GPU_PASS, site_named_once(&site, "rendering"));
    if (commands)
        commands->will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT;
    enter_subpass(commands, info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
    device->next.CmdBeginRendering(handle, info);
}

void wrapped_CmdEndRendering(VkCommandBuffer handle) {
    device_of(handle)->next.CmdEndRendering(handle);
    end_pass(handle);
}

void wrapped_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label) {
    device_of(handle)->next.CmdBeginDebugUtilsLabelEXT(handle, label);
    commands_begin_zone(commands_of(handle), WIRE_GPU_GROUP,
                        weft_hook_site(&(struct weft_site){.name = label->pLabelName}));
}

void wrapped_CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle) {
    commands_end_zone(commands_of(handle), WIRE_GPU_GROUP);
    device_of(handle)->next.CmdEndDebugUtilsLabelEXT(handle);
}

enum { FOR_DRAWING, FOR_COMPUTING, FOR_RAYS };

void wrapped_CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                             VkPipeline pipeline) {
    struct commands *commands = commands_of(handle);
    int use = point == VK_PIPELINE_BIND_POINT_GRAPHICS  ? FOR_DRAWING
              : point == VK_PIPELINE_BIND_POINT_COMPUTE ? FOR_COMPUTING
                                                        : FOR_RAYS;
    if (commands)
        commands->pipeline_sites[use] =
            site_of_object(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, 0);
    device_of(handle)->next.CmdBindPipeline(handle, point, pipeline);
}

// The zone goes by its pipeline's name, or else by the command's.
static struct commands *begin_work(VkCommandBuffer handle, int use, uint32_t *site,
                                   const char *name) {
    struct commands *commands = commands_of(handle);
    if (commands)
        commands_begin_zone(commands, use == FOR_DRAWING ? WIRE_GPU_DRAW : WIRE_GPU_DISPATCH,
                            commands->pipeline_sites[use] ? commands->pipeline_sites[use]
                                                          : site_named_once(site, name));
    return commands;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists of parameters and of arguments
#define UNPACK(...) __VA_ARGS__
#define WORK(name, use, parameters, arguments)                                                     \
    void wrapped_##name(VkCommandBuffer handle, UNPACK parameters) {                               \
        static uint32_t site;                                                                      \
        struct commands *commands = begin_work(handle, use, &site, "vk" #name);                    \
        device_of(handle)->next.name(handle, UNPACK arguments);                                    \
        commands_end_zone(commands, (use) == FOR_DRAWING ? WIRE_GPU_DRAW : WIRE_GPU_DISPATCH);     \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
typedef const VkStridedDeviceAddressRegionKHR *table;
#define INDIRECT(name) \
    WORK(name, FOR_DRAWING, (VkBuffer a, VkDeviceSize b, uint32_t c, uint32_t d), (a, b, c, d))
#define COUNTED(name) \
    WORK(name, FOR_DRAWING, (VkBuffer a, VkDeviceSize b, VkBuffer c, VkDeviceSize d, uint32_t e, uint32_t f), (a, b, c, d, e, f))

WORK(CmdDispatch, FOR_COMPUTING, (uint32_t a, uint32_t b, uint32_t c), (a, b, c))
WORK(CmdDispatchBase, FOR_COMPUTING, (uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f), (a, b, c, d, e, f))
WORK(CmdDispatchIndirect, FOR_COMPUTING, (VkBuffer a, VkDeviceSize b), (a, b))
WORK(CmdTraceRaysKHR, FOR_RAYS, (table a, table b, table c, table d, uint32_t e, uint32_t f, uint32_t g), (a, b, c, d, e, f, g))
WORK(CmdTraceRaysIndirectKHR, FOR_RAYS, (table a, table b, table c, table d, VkDeviceAddress e), (a, b, c, d, e))
WORK(CmdDraw, FOR_DRAWING, (uint32_t a, uint32_t b, uint32_t c, uint32_t d), (a, b, c, d))
WORK(CmdDrawIndexed, FOR_DRAWING, (uint32_t a, uint32_t b, uint32_t c, int32_t d, uint32_t e), (a, b, c, d, e))
WORK(CmdDrawMultiEXT, FOR_DRAWING, (uint32_t a, const VkMultiDrawInfoEXT *b, uint32_t c, uint32_t d, uint32_t e), (a, b, c, d, e))
WORK(CmdDrawMultiIndexedEXT, FOR_DRAWING,
     (uint32_t a, const VkMultiDrawIndexedInfoEXT *b, uint32_t c, uint32_t d, uint32_t e, const int32_t *f), (a, b, c, d, e, f))
WORK(CmdDrawMeshTasksEXT, FOR_DRAWING, (uint32_t a, uint32_t b, uint32_t c), (a, b, c))
INDIRECT(CmdDrawIndirect) INDIRECT(CmdDrawIndexedIndirect) INDIRECT(CmdDrawMeshTasksIndirectEXT)
COUNTED(CmdDrawIndirectCount) COUNTED(CmdDrawIndexedIndirectCount) COUNTED(CmdDrawMeshTasksIndirectCountEXT)
    // clang-format on
