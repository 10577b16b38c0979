// A small game loop with two workers, and a hitch to find: every so often a frame takes several
// times as long. `make demo` records it, and the frames report names the cause.
#include <weft.h>

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 240, WORKERS = 2, MOST_PARTICLES = 60000, WIDTH = 640, HEIGHT = 360 };
enum { SPAWNED_PER_FRAME = 400, FRAMES_BETWEEN_SORTS = 75 };

struct particle {
    float x, y, speed_x, speed_y;
    int frames_left;
};

static struct particle particles[MOST_PARTICLES];
static int particle_count;
static float screen[HEIGHT][WIDTH];
static pthread_barrier_t step_begins, step_ends;
static bool is_quitting;

static float random_between(float low, float high) {
    static unsigned seed = 1;
    seed = seed * 1664525 + 1013904223;
    return low + (high - low) * (float)(seed >> 8) / (1 << 24);
}

static void spawn(void) {
    WEFT_FUNCTION();
    for (int i = 0; i < SPAWNED_PER_FRAME && particle_count < MOST_PARTICLES; i++)
        particles[particle_count++] =
            (struct particle){WIDTH / 2.0F, HEIGHT / 2.0F, random_between(-3, 3),
                              random_between(-3, 3), (int)random_between(60, 200)};
}

static void apply_wind(struct particle *first, const struct particle *end) {
    WEFT_FUNCTION();
    for (struct particle *particle = first; particle < end; particle++) {
        particle->speed_x += 0.05F * sinf(particle->y / 20) * cosf(particle->x / 45);
        particle->speed_y += 0.05F * cosf(particle->x / 20) * sinf(particle->y / 45);
    }
}

static void move(struct particle *first, const struct particle *end) {
    WEFT_FUNCTION();
    for (struct particle *particle = first; particle < end; particle++) {
        particle->x = fmodf(particle->x + particle->speed_x + WIDTH, WIDTH - 1);
        particle->y = fmodf(particle->y + particle->speed_y + HEIGHT, HEIGHT - 1);
        particle->frames_left--;
    }
}

static void *work(void *argument) {
    int number = *(const int *)argument;
    char name[32];
    snprintf(name, sizeof name, "worker %d", number + 1);
    WEFT_THREAD_NAME(name);
    for (pthread_barrier_wait(&step_begins); !is_quitting; pthread_barrier_wait(&step_begins)) {
        struct particle *first = particles + particle_count * number / WORKERS;
        struct particle *end = particles + particle_count * (number + 1) / WORKERS;
        WEFT_BEGIN("simulate");
        WEFT_ZONE_VALUE(end - first);
        apply_wind(first, end);
        move(first, end);
        WEFT_END();
        pthread_barrier_wait(&step_ends);
    }
    return NULL;
}

static void step(void) {
    WEFT_ZONE("wait for workers");
    pthread_barrier_wait(&step_begins);
    pthread_barrier_wait(&step_ends);
}

static void remove_expired(void) {
    WEFT_FUNCTION();
    for (int i = particle_count; i--;)
        if (particles[i].frames_left <= 0)
            particles[i] = particles[--particle_count];
}

static int compare_distances(const void *left, const void *right) {
    const struct particle *a = left, *b = right;
    float difference = hypotf(a->x, a->y) - hypotf(b->x, b->y);
    return (difference > 0) - (difference < 0);
}

static void sort_by_distance(void) {
    WEFT_FUNCTION();
    WEFT_ZONE_TEXT("%d particles", particle_count);
    qsort(particles, (size_t)particle_count, sizeof *particles, compare_distances);
}

static void draw(void) {
    WEFT_ZONE_COLORED("draw", 0x3a86ff);
    WEFT_BEGIN("fade");
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            screen[y][x] = 0.5F * screen[y][x] + 0.01F;
    WEFT_END();
    WEFT_BEGIN("plot");
    for (int i = 0; i < particle_count; i++)
        screen[(int)fabsf(particles[i].y)][(int)fabsf(particles[i].x)] += 1;
    WEFT_END();
}

int main(void) {
    WEFT_THREAD_NAME("main");
    pthread_barrier_init(&step_begins, NULL, WORKERS + 1);
    pthread_barrier_init(&step_ends, NULL, WORKERS + 1);
    pthread_t workers[WORKERS];
    int numbers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        numbers[i] = i;
        pthread_create(&workers[i], NULL, work, &numbers[i]);
    }

    WEFT_FRAME("main");
    for (int frame = 1; frame <= FRAMES; frame++) {
        spawn();
        step();
        remove_expired();
        if (frame % FRAMES_BETWEEN_SORTS == 0) {
            WEFT_MESSAGE("sorting in frame %d", frame);
            sort_by_distance();
        }
        draw();
        WEFT_COUNTER("particles", particle_count);
        WEFT_FRAME("main");
    }

    is_quitting = true;
    pthread_barrier_wait(&step_begins);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    printf("%d frames, %d particles left\n", FRAMES, particle_count);
}
