// Kinds of GL functions and libraries, for glob_list_matches().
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
