// A GLES game loop with a job system. Three of its frames hitch, each for a reason of its own.
#include "../burn.h"
#include "../gl_context.h"

#include <GLES2/gl2.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
#include <weft.h>

enum { WORKERS = 2, JOBS = 4, FRAMES = 160, HITCH_NS = 250000000 };
enum { SAVE_FRAME = 40, MATERIAL_FRAME = 80, DEBRIS_FRAME = 120 };

static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
static sem_t queued, done, world_is_held;

static void *work(void *unused) {
    WEFT_THREAD_NAME("worker");
    while (sem_wait(&queued) == 0) {
        WEFT_BEGIN("animate");
        spin(100000);
        WEFT_END();
        sem_post(&done);
    }
    return unused;
}

NOINLINE static void *save_game(void *unused) {
    WEFT_THREAD_NAME("autosave");
    pthread_mutex_lock(&world);
    sem_post(&world_is_held);
    usleep(HITCH_NS / 1000);
    pthread_mutex_unlock(&world);
    return unused;
}

NOINLINE static void load_materials(void) {
    for (int64_t end = clock_ns(CLOCK_MONOTONIC) + HITCH_NS; clock_ns(CLOCK_MONOTONIC) < end;) {
        char text[4096];
        int length = sprintf(text, "precision mediump float; uniform vec4 c; void main() {"
                                   "vec4 v = c;");
        for (int i = 0; i < 80; i++)
            length += sprintf(text + length, "v = sin(v * %d.0) + c;", rand() % 1000);
        sprintf(text + length, "gl_FragColor = v; }");
        GLuint shader = glCreateShader(GL_FRAGMENT_SHADER);
        glShaderSource(shader, 1, &(const char *){text}, NULL);
        glCompileShader(shader);
        glDeleteShader(shader);
    }
}

NOINLINE static void spawn_debris(void) {
    for (int64_t end = clock_ns(CLOCK_MONOTONIC) + HITCH_NS; clock_ns(CLOCK_MONOTONIC) < end;) {
        static void *volatile pieces[1000];
        for (int i = 0; i < 1000; i++)
            pieces[i] = calloc(1, 2000);
        for (int i = 0; i < 1000; i++)
            free(pieces[i]);
    }
}

NOINLINE static void update(int frame) {
    WEFT_FUNCTION();
    pthread_mutex_lock(&world);
    for (int i = 0; i < JOBS; i++)
        sem_post(&queued);
    for (int i = 0; i < JOBS; i++)
        sem_wait(&done);
    if (frame == DEBRIS_FRAME)
        spawn_debris();
    pthread_mutex_unlock(&world);
}

NOINLINE static void render(int frame) {
    WEFT_FUNCTION();
    if (frame == MATERIAL_FRAME)
        load_materials();
    glClearColor((float)frame / FRAMES, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

int main(void) {
    struct gl_context gl = open_context(EGL_OPENGL_ES_API);
    sem_init(&queued, 0, 0);
    sem_init(&done, 0, 0);
    sem_init(&world_is_held, 0, 0);
    pthread_t thread;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, work, NULL);
    for (int frame = 0; frame < FRAMES; frame++) {
        if (frame == SAVE_FRAME && pthread_create(&thread, NULL, save_game, NULL) == 0)
            sem_wait(&world_is_held);
        update(frame);
        render(frame);
        eglSwapBuffers(gl.display, gl.surface);
        usleep(8000); // there is no display to wait for
        WEFT_FRAME("main");
    }
    return 0;
}
