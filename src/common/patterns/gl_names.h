// Kinds of GL and Vulkan functions and libraries, for glob_list_matches().
#pragma once

#include "patterns/glob.h"

#define GL_FUNCTIONS "gl[A-Z]* egl[A-Z]* wgl[A-Z]* SwapBuffers"
#define GL_FIRST_LETTERS "gewS"

#define GL_SWAPS "eglSwapBuffers* glXSwapBuffers* SwapBuffers wglSwapBuffers* wglSwapLayerBuffers*"

// glEnd stands for the vertices before it.
#define GL_DRAWS                                                                                   \
    "glDrawArrays* glDrawElement* glDrawRangeElement* glMultiDraw* glDrawMesh* "                   \
    "glDrawTransformFeedback* glDrawPixels glDrawTex* glMultiModeDraw* glCallList glCallLists glEnd"

// They implement GL, or pass its calls on as part of the system.
#define GL_LIBRARIES                                                                               \
    "libGL.so* libGLX* libEGL* libGLES* libOpenGL.so* libGLdispatch* libglapi* libgallium* "       \
    "*_dri.so libnvidia-* libOSMesa* libmali* libMali*"

#define VULKAN_FUNCTIONS "vk[A-Z]*"
#define VULKAN_LOADER "libvulkan.so*"
#define VULKAN_LIBRARIES VULKAN_LOADER " libvulkan_* libVkLayer* libvk_swiftshader* amdvlk*"

// The `file` of the site of a context, or of a swapchain's frames, whose GPU is the CPU.
#define SOFTWARE_RENDERER "software renderer"

#define VULKAN_MEMORY_POOL "Vulkan device memory"
