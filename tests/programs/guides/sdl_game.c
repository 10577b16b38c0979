// An SDL program with no marks. It waits for a slow server at its start, and crashes in frame 30.
#include "../burn.h"
#include "../sdl.h"

#include <GL/gl.h>
#include <stdlib.h>
#include <unistd.h>

enum { TILES = 8, LEVEL_END = 30 };

static unsigned char pixels[16 * 16 * 4];
static unsigned char *volatile minimap = pixels;

NOINLINE static void check_for_updates(void) {
    usleep(600000);
    KEEP_FRAME();
}

NOINLINE static void draw_minimap(void) {
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 16, 16, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 16, 16, GL_RGBA, GL_UNSIGNED_BYTE, minimap);
    KEEP_FRAME();
}

int main(void) {
    check_for_updates();
    SDL_Init(SDL_INIT_VIDEO);
    void *window = SDL_CreateWindow("", 0, 0, 64, 64, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window))
        return 1;
    for (int frame = 1; frame <= LEVEL_END; frame++) {
        if (frame == LEVEL_END)
            minimap = (unsigned char *)0x10; // what is left of a level that was unloaded
        for (int tile = 0; tile < TILES; tile++) {
            glScissor(tile, frame, 8, 8);
            glClear(GL_COLOR_BUFFER_BIT);
        }
        draw_minimap();
        SDL_GL_SwapWindow(window);
    }
    return 0;
}
