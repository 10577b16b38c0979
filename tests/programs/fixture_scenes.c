// fixture_scenes SCENE: a few events of each kind, for the traces in tests/fixtures.
#include "burn.h"

#include <weft.h>

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

static void on_another_thread(void *(*work)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

NOINLINE static void step(int number) {
    WEFT_ZONE_COLORED("step", 0x102030);
    WEFT_ZONE_TEXT("number %d, \"caf\xc3\xa9\"\n\xff", number);
    WEFT_ZONE_VALUE(number - 1);
    WEFT_ZONE("inner");
    WEFT_ZONE_NAME("part %d", number % 2);
    WEFT_ZONE_COLOR(0xff0000);
    WEFT_ZONE_STACK();
}

static void *leave_open(void *unused) {
    WEFT_THREAD_NAME("a name longer than the system allows");
    WEFT_BEGIN("never ended");
    step(7);
    return unused;
}

static void zones(void) {
    const double values[] = {3, -0.5, 1e300, INFINITY, NAN};
    for (int frame = 0; frame < 5; frame++) {
        WEFT_FRAME("main");
        step(frame);
        WEFT_FRAME_BEGIN("audio");
        WEFT_COUNTER("level", values[frame]);
        WEFT_FRAME_END("audio");
        WEFT_MESSAGE("frame %d", frame);
    }
    WEFT_END(); // counted among the losses
    WEFT_MESSAGE_STACK("with a stack");
    on_another_thread(leave_open);
}

// Enough for blocks of the thread's own, with summaries and tiles.
static void busy(void) {
    for (int i = 0; i < 1200; i++) {
        WEFT_ZONE("step");
        WEFT_ZONE("inner");
    }
}

static void *resume(void *unused) {
    WEFT_FIBER_ENTER("job", 1);
    WEFT_FLOW_STEP("request", 7);
    WEFT_END();
    WEFT_FIBER_SWITCH("other job", 2);
    WEFT_ZONE("reply");
    WEFT_FLOW_END("request", 7);
    WEFT_SPAN_END("download", 1);
    return unused;
}

static void async(void) {
    WEFT_ZONE("accept");
    WEFT_FLOW_BEGIN("request", 7);
    WEFT_FLOW_BEGIN("request", UINT64_MAX);
    WEFT_SPAN_BEGIN("download", 1);
    WEFT_SPAN_TEXT("download", 1, "file %d", 1);
    WEFT_SPAN_BEGIN("download", 2);
    WEFT_FIBER_ENTER("job", 1);
    WEFT_BEGIN("suspended");
    WEFT_FIBER_LEAVE();
    on_another_thread(resume);
    WEFT_FIBER_END(1);
}

static void samples(void) {
    for (int frame = 0; frame < 3; frame++) {
        WEFT_FRAME("main");
        WEFT_ZONE("step");
        burn_ms(8);
        kept = mmap(NULL, 16 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_POPULATE, -1, 0);
    }
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *contend(void *unused) {
    WEFT_ZONE("contend");
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    WEFT_LOCK_WAIT("own lock", &kept);
    usleep(1000);
    WEFT_LOCK_GIVE_UP(&kept);
    return unused;
}

static void waits(void) {
    for (int frame = 0; frame < 3; frame++) {
        WEFT_FRAME("main");
        pthread_t thread;
        pthread_mutex_lock(&mutex);
        pthread_create(&thread, NULL, contend, NULL);
        usleep(20000);
        pthread_mutex_unlock(&mutex);
        pthread_join(thread, NULL);
    }
}

static void *free_kept(void *unused) {
    free(kept);
    return unused;
}

static void heap(void) {
    static char arena[64];
    void *volatile blocks[12];
    for (int frame = 0; frame < 3; frame++) {
        WEFT_FRAME("main");
        WEFT_ZONE("step");
        for (size_t i = 0; i < 12; i++)
            blocks[i] = malloc(i % 3 ? 24 : 1000 * (i + 1));
        for (size_t i = 1; i < 12; i++)
            free(blocks[i * 5 % 12]);
    }
    kept = realloc(calloc(1, 10), 5000);
    on_another_thread(free_kept);
    char *pages = mmap(NULL, 3 << 16, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);
    munmap(pages + (1 << 16), 1 << 16);
    WEFT_ALLOC("arena", arena, 16);
    WEFT_ALLOC("arena", arena + 17, 40);
    WEFT_FREE("arena", arena);
}

static int compare_texts(const void *first, const void *second) {
    return strcmp(first, second);
}

static void calls(void) {
    char words[][8] = {"pear", "apple", "fig"};
    WEFT_ZONE("step");
    qsort(words, 3, sizeof *words, compare_texts);
    close(-1);
    puts(words[0]);
    exit(0);
}

static void processes(void) {
    for (int child = 0; child < 4; child++) {
        if (fork() == 0) {
            WEFT_ZONE("child");
            step(child);
            if (child == 1)
                execl("/bin/true", "true", (char *)NULL);
            if (child == 2)
                raise(SIGSEGV);
            _exit(child);
        }
        wait(NULL);
    }
}

// Waits to be killed.
static void idle(void) {
    WEFT_ZONE("open at the end");
    zones();
    getchar();
}

// More than a small flight recorder, or a small buffer, holds.
static void flood(void) {
    kept = malloc(4000);
    WEFT_ZONE("all along");
    for (unsigned i = 0; i < 400; i++) {
        WEFT_FRAME("main");
        WEFT_ZONE("step");
        WEFT_ZONE_TEXT("%0200x", i * 2654435761u);
        free(kept);
        kept = malloc(i + 1);
    }
}

static void hitch(void) {
    kept = malloc(4000);
    WEFT_ZONE("all along");
    for (int frame = 0; frame < 40; frame++) {
        WEFT_FRAME("main");
        step(frame);
        free(kept);
        kept = malloc(100);
        usleep(frame == 30 ? 200000 : 10000);
    }
}

int main(int argc, char **argv) {
    const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"zones", zones}, {"busy", busy},   {"async", async}, {"samples", samples},
                  {"waits", waits}, {"heap", heap},   {"calls", calls}, {"processes", processes},
                  {"idle", idle},   {"flood", flood}, {"hitch", hitch}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    return 2;
}
