// vulkan_render WAY: draws a triangle into two layers, and prints a hash of the pixels. The ways
// are "pass", "secondary", "multiview", "dynamic" and "suspended".
#include "vulkan_setup.h"

enum { SIDE = 64, LAYERS = 2, BYTES = 4 * SIDE * SIDE * LAYERS, FRAMES = 5 };

static const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
static const VkRect2D area = {{0, 0}, {SIDE, SIDE}};
static const VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, LAYERS};
static const VkClearValue blue = {.color = {.float32 = {0, 0, 1, 1}}};
static VkDevice device;
static VkCommandPool pool;
static VkImageView view;
static VkRenderPass pass;
static VkFramebuffer framebuffer;
static VkPipeline pipeline;

static VkDeviceMemory allocate(VkMemoryRequirements needs) {
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(
        device, &(VkMemoryAllocateInfo)INFO(MEMORY_ALLOCATE_INFO, .allocationSize = needs.size),
        NULL, &memory));
    return memory;
}

static void make_pass(bool is_multiview) {
    VkAttachmentDescription color = {.format = format,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                     .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                     .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                    .pColorAttachments =
                                        &(VkAttachmentReference){0, VK_IMAGE_LAYOUT_GENERAL}};
    VkRenderPassMultiviewCreateInfo views =
        INFO(RENDER_PASS_MULTIVIEW_CREATE_INFO, .subpassCount = 1, .pViewMasks = &(uint32_t){3});
    VkRenderPassCreateInfo info =
        INFO(RENDER_PASS_CREATE_INFO, .pNext = is_multiview ? &views : NULL, .attachmentCount = 1,
             .pAttachments = &color, .subpassCount = 1, .pSubpasses = &subpass);
    CHECK(vkCreateRenderPass(device, &info, NULL, &pass));
    name_object(device, VK_OBJECT_TYPE_RENDER_PASS, pass, "main view");
    VkFramebufferCreateInfo target = INFO(
        FRAMEBUFFER_CREATE_INFO, .renderPass = pass, .attachmentCount = 1, .pAttachments = &view,
        .width = SIDE, .height = SIDE, .layers = is_multiview ? 1 : LAYERS);
    CHECK(vkCreateFramebuffer(device, &target, NULL, &framebuffer));
}

static void make_pipeline(VkPipelineLayout layout) {
    VkPipelineShaderStageCreateInfo stages[] = {
        INFO(PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_VERTEX_BIT,
             .module = load_shader(device, "vert.spv"), .pName = "main"),
        INFO(PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
             .module = load_shader(device, "frag.spv"), .pName = "main")};
    VkPipelineRenderingCreateInfo rendering =
        INFO(PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = 1,
             .pColorAttachmentFormats = &format);
    VkPipelineVertexInputStateCreateInfo input = INFO(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
    VkPipelineInputAssemblyStateCreateInfo assembly = INFO(
        PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    VkPipelineViewportStateCreateInfo viewport = INFO(
        PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, SIDE, SIDE, 0, 1}, .scissorCount = 1, .pScissors = &area);
    VkPipelineRasterizationStateCreateInfo raster =
        INFO(PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1);
    VkPipelineMultisampleStateCreateInfo samples =
        INFO(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT);
    VkPipelineColorBlendStateCreateInfo blend =
        INFO(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
             .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15});
    VkGraphicsPipelineCreateInfo info = INFO(
        GRAPHICS_PIPELINE_CREATE_INFO, .pNext = pass ? NULL : &rendering, .stageCount = 2,
        .pStages = stages, .pVertexInputState = &input, .pInputAssemblyState = &assembly,
        .pViewportState = &viewport, .pRasterizationState = &raster, .pMultisampleState = &samples,
        .pColorBlendState = &blend, .layout = layout, .renderPass = pass);
    CHECK(vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(device, stages[0].module, NULL);
    vkDestroyShaderModule(device, stages[1].module, NULL);
}

// The shader moves the triangle by its first vertex.
static void draw(VkCommandBuffer commands, uint32_t frame) {
    begin_label(commands, "triangle");
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdDraw(commands, 3, 1, 3 * frame, 0);
    CmdEndDebugUtilsLabelEXT(commands);
}

static void draw_in_pass(VkCommandBuffer commands, uint32_t frame, bool is_secondary) {
    VkRenderPassBeginInfo info =
        INFO(RENDER_PASS_BEGIN_INFO, .renderPass = pass, .framebuffer = framebuffer,
             .renderArea = area, .clearValueCount = 1, .pClearValues = &blue);
    vkCmdBeginRenderPass(commands, &info,
                         is_secondary ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                      : VK_SUBPASS_CONTENTS_INLINE);
    if (is_secondary) {
        VkCommandBufferInheritanceInfo inherited =
            INFO(COMMAND_BUFFER_INHERITANCE_INFO, .renderPass = pass);
        VkCommandBuffer part = begin_commands(
            device, pool, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inherited);
        draw(part, frame);
        CHECK(vkEndCommandBuffer(part));
        vkCmdExecuteCommands(commands, 1, &part);
    } else {
        draw(commands, frame);
    }
    vkCmdEndRenderPass(commands);
}

static void draw_dynamically(VkCommandBuffer commands, uint32_t frame, VkRenderingFlags flags) {
    VkRenderingAttachmentInfo color =
        INFO(RENDERING_ATTACHMENT_INFO, .imageView = view, .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .clearValue = blue);
    VkRenderingInfo info =
        INFO(RENDERING_INFO, .flags = flags, .renderArea = area, .layerCount = LAYERS,
             .colorAttachmentCount = 1, .pColorAttachments = &color);
    vkCmdBeginRendering(commands, &info);
    draw(commands, frame);
    vkCmdEndRendering(commands);
}

static void barrier(VkCommandBuffer commands, VkImage image, VkImageLayout from) {
    enum { ANY = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT };
    VkImageMemoryBarrier info =
        INFO(IMAGE_MEMORY_BARRIER, .srcAccessMask = ANY, .dstAccessMask = ANY, .oldLayout = from,
             .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image, .subresourceRange = whole);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &info);
}

static void run_frame(VkQueue queue, const char *way, uint32_t frame, VkImage image,
                      VkBuffer pixels) {
    VkCommandBuffer first = begin_commands(device, pool, 0, NULL),
                    second = begin_commands(device, pool, 0, NULL);
    bool suspends = strcmp(way, "suspended") == 0;
    barrier(first, image, VK_IMAGE_LAYOUT_UNDEFINED);
    if (pass)
        draw_in_pass(first, frame, strcmp(way, "secondary") == 0);
    else
        draw_dynamically(first, frame, suspends ? VK_RENDERING_SUSPENDING_BIT : 0);
    if (suspends)
        draw_dynamically(second, frame + 1, VK_RENDERING_RESUMING_BIT);
    barrier(second, image, VK_IMAGE_LAYOUT_GENERAL);
    VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, LAYERS},
                             .imageExtent = {SIDE, SIDE, 1}};
    vkCmdCopyImageToBuffer(second, image, VK_IMAGE_LAYOUT_GENERAL, pixels, 1, &all);
    CHECK(vkEndCommandBuffer(first));
    CHECK(vkEndCommandBuffer(second));
    VkCommandBufferSubmitInfo both[] = {INFO(COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = first),
                                        INFO(COMMAND_BUFFER_SUBMIT_INFO, .commandBuffer = second)};
    VkSubmitInfo2 info =
        INFO(SUBMIT_INFO_2, .commandBufferInfoCount = 2, .pCommandBufferInfos = both);
    CHECK(vkQueueSubmit2(queue, 1, &info, NULL));
    CHECK(vkQueueWaitIdle(queue));
}

int main(int count, char **arguments) {
    const char *way = arguments[count - 1];
    VkPhysicalDeviceVulkan11Features old =
        INFO(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .multiview = true);
    VkPhysicalDeviceVulkan13Features features =
        INFO(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .pNext = &old, .dynamicRendering = true,
             .synchronization2 = true);
    open_instance(false);
    device = open_device(1, &features, false);
    pool = new_pool(device);
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);

    VkImage image;
    VkMemoryRequirements needs;
    VkImageCreateInfo image_info =
        INFO(IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format,
             .extent = {SIDE, SIDE, 1}, .mipLevels = 1, .arrayLayers = LAYERS,
             .samples = VK_SAMPLE_COUNT_1_BIT,
             .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    CHECK(vkCreateImage(device, &image_info, NULL, &image));
    vkGetImageMemoryRequirements(device, image, &needs);
    VkDeviceMemory image_memory = allocate(needs);
    CHECK(vkBindImageMemory(device, image, image_memory, 0));
    VkImageViewCreateInfo view_info =
        INFO(IMAGE_VIEW_CREATE_INFO, .image = image, .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
             .format = format, .subresourceRange = whole);
    CHECK(vkCreateImageView(device, &view_info, NULL, &view));

    VkBuffer pixels;
    unsigned char *bytes;
    VkBufferCreateInfo buffer_info =
        INFO(BUFFER_CREATE_INFO, .size = BYTES, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    CHECK(vkCreateBuffer(device, &buffer_info, NULL, &pixels));
    name_object(device, VK_OBJECT_TYPE_BUFFER, pixels, "screenshot");
    vkGetBufferMemoryRequirements(device, pixels, &needs);
    VkDeviceMemory pixel_memory = allocate(needs);
    CHECK(vkBindBufferMemory(device, pixels, pixel_memory, 0));
    CHECK(vkMapMemory(device, pixel_memory, 0, BYTES, 0, (void **)&bytes));

    if (strcmp(way, "dynamic") != 0 && strcmp(way, "suspended") != 0)
        make_pass(strcmp(way, "multiview") == 0);
    VkPipelineLayout layout = empty_layout(device);
    make_pipeline(layout);
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        run_frame(queue, way, frame, image, pixels);
        uint32_t hash = 0;
        for (int i = 0; i < BYTES; i++)
            hash = hash * 31 + bytes[i];
        printf("pixels %08x\n", hash);
    }

    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyFramebuffer(device, framebuffer, NULL);
    vkDestroyRenderPass(device, pass, NULL);
    vkDestroyImageView(device, view, NULL);
    vkDestroyImage(device, image, NULL);
    vkDestroyBuffer(device, pixels, NULL);
    vkFreeMemory(device, image_memory, NULL);
    vkFreeMemory(device, pixel_memory, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}
