// endless ZONES FRAMES [FRAME:ACTION...]: a frame loop with ZONES zones a frame, inside zones that
// it opens once. In that frame it does the ACTION: hitch, nap, snapshot, pause (says so, and
// reads a line), threads (from then on starts one a frame), fibers (likewise, and
// leaves a fiber and a span open), abort or kill.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

enum { HITCH_US = 400000, NAP_US = 80000, KEPT_BYTES = 12345, RECENT_BLOCKS = 16 };

static sem_t is_parked;
static void *volatile kept, *recent[RECENT_BLOCKS];
static int starts_threads, starts_fibers;

__attribute__((noinline)) static void keep_for_good(void) {
    kept = malloc(KEPT_BYTES);
}

static void *stay_parked(void *unused) {
    WEFT_THREAD_NAME("sleeper");
    WEFT_ZONE("parked");
    WEFT_ZONE_STACK();
    sem_post(&is_parked);
    pause();
    return unused;
}

static void *run_job(void *name) {
    WEFT_THREAD_NAME(name);
    WEFT_ZONE_DYNAMIC(name);
    return NULL;
}

static void start_job(long frame) {
    char name[32];
    pthread_t thread;
    snprintf(name, sizeof name, "job %ld", frame);
    if (pthread_create(&thread, NULL, run_job, name) == 0)
        pthread_join(thread, NULL);
}

static void run_fiber(long frame) {
    char name[32];
    snprintf(name, sizeof name, "job %ld", frame);
    WEFT_FIBER_ENTER_DYNAMIC(name, frame);
    WEFT_BEGIN_DYNAMIC(name);
    WEFT_END();
    WEFT_FIBER_LEAVE();
    WEFT_FIBER_END(frame);
}

static void act(const char *action, long frame) {
    char line[8];
    if (strcmp(action, "hitch") == 0) {
        WEFT_ZONE("load");
        WEFT_ZONE_VALUE(frame);
        usleep(HITCH_US);
    } else if (strcmp(action, "snapshot") == 0) {
        WEFT_SNAPSHOT("in frame %ld", frame);
    } else if (strcmp(action, "pause") == 0) {
        WEFT_ZONE("reading");
        if (write(STDOUT_FILENO, "paused\n", strlen("paused\n")) < 0 ||
            read(STDIN_FILENO, line, sizeof line) < 0)
            abort();
    } else if (strcmp(action, "threads") == 0) {
        starts_threads = 1;
    } else if (strcmp(action, "fibers") == 0) {
        starts_fibers = 1;
        WEFT_SPAN_BEGIN("download", 1);
        WEFT_SPAN_TEXT("download", 1, "stalled");
        WEFT_FIBER_ENTER("patient", 0);
        WEFT_BEGIN_DYNAMIC("suspended");
        WEFT_FIBER_LEAVE();
    } else if (strcmp(action, "nap") == 0) {
        usleep(NAP_US);
    } else {
        raise(strcmp(action, "abort") == 0 ? SIGABRT : SIGKILL);
    }
}

static void run_frame(long frame, long zones) {
    WEFT_ZONE("frame");
    WEFT_ZONE_VALUE(frame);
    for (long i = 0; i < zones; i++) {
        WEFT_ZONE("step");
    }
    free(recent[frame % RECENT_BLOCKS]);
    recent[frame % RECENT_BLOCKS] = malloc(100 + frame % 1000);
    if (starts_threads)
        start_job(frame);
    if (starts_fibers)
        run_fiber(frame);
}

int main(int argc, char **argv) {
    pthread_t sleeper;
    if (argc < 3 || sem_init(&is_parked, 0, 0) || pthread_create(&sleeper, NULL, stay_parked, NULL))
        return 2;
    sem_wait(&is_parked);
    WEFT_ZONE("session");
    WEFT_ZONE_TEXT("level %d", 1);
    keep_for_good();
    char **action = argv + 3;
    for (long frame = 1; frame <= atol(argv[2]); frame++) {
        WEFT_FRAME("main");
        run_frame(frame, atol(argv[1]));
        for (; *action && atol(*action) == frame; action++)
            act(strchr(*action, ':') + 1, frame);
    }
    WEFT_FRAME("main");
    return 0;
}
