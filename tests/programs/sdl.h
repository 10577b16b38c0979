// As much of SDL as the tests use. Its own headers would bring in a hundred packages.
#pragma once

enum { SDL_INIT_VIDEO = 0x20, SDL_WINDOW_OPENGL = 2 };

int SDL_Init(unsigned parts);
void *SDL_CreateWindow(const char *title, int x, int y, int width, int height, unsigned flags);
void *SDL_GL_CreateContext(void *window), *SDL_GL_GetProcAddress(const char *name);
void SDL_GL_SwapWindow(void *window);
