// scenes NAME: something for the viewer to show.
#include <weft.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FRAMES = 40, SLOW_FRAME = 25, THREADS = 3000, CROWD = 1000000 };

__attribute__((noinline)) static void spin(long microseconds) {
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 20000; i++) // the hot line
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 <
             microseconds);
}

__attribute__((noinline)) static void physics(void) {
    WEFT_FUNCTION();
    spin(2000);
}

__attribute__((noinline)) static void render(int frame) {
    WEFT_FUNCTION();
    spin(1000);
    if (frame == SLOW_FRAME) {
        WEFT_ZONE("load texture");
        WEFT_ZONE_TEXT("stone.png");
        usleep(400000);
    }
}

static void *play_audio(void *unused) {
    WEFT_THREAD_NAME("audio");
    for (int i = 0; i < FRAMES / 2; i++) {
        WEFT_ZONE("mix");
        spin(500);
    }
    return unused;
}

static void game(void) {
    pthread_t audio;
    pthread_create(&audio, NULL, play_audio, NULL);
    WEFT_FRAME("game");
    for (int frame = 1; frame <= FRAMES; frame++) {
        physics();
        render(frame);
        WEFT_COUNTER("score", frame * 10);
        if (frame % 10 == 0)
            WEFT_MESSAGE("checkpoint %d", frame);
        WEFT_FRAME("game");
    }
    pthread_join(audio, NULL);
}

static void crowd(void) {
    WEFT_ZONE("all");
    for (int i = 0; i < CROWD; i++) {
        WEFT_ZONE("tiny");
    }
}

static void *greet(void *number) {
    char name[32];
    snprintf(name, sizeof name, "guest %d", *(const int *)number);
    WEFT_THREAD_NAME(name);
    WEFT_ZONE("greet");
    return NULL;
}

static void threads(void) {
    for (int i = 1; i <= THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, greet, &i);
        pthread_join(thread, NULL);
    }
}

static void markup(void) {
    WEFT_THREAD_NAME("<b>bold</b>");
    WEFT_ZONE("<img src=x onerror=alert(1)>");
    WEFT_MESSAGE("</td><script>alert(2)</script>\xe2\x80\xae\xff'"); // NOLINT: reverses on purpose
}

static void crash(void) {
    WEFT_END();
    WEFT_ZONE("doomed");
    spin(20000);
    raise(SIGKILL);
}

static void echo(void) {
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        WEFT_ZONE("line");
    }
}

static void serve(void) {
    WEFT_ZONE("serve");
    echo();
}

static void *volatile kept;

__attribute__((noinline)) static void leak(size_t size) {
    kept = malloc(size);
}

static void heap(void) {
    for (size_t size = 1000; size <= 5000; size += 1000)
        leak(size);
    void *buffer = kept = malloc(1 << 16);
    WEFT_BEGIN("hold");
    usleep(20000);
    WEFT_END();
    free(buffer);
}

static void doom(void) {
    leak(1000);
    WEFT_MESSAGE("farewell");
    raise(SIGKILL);
}

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;

static void *audit(void *unused) {
    WEFT_THREAD_NAME("auditor");
    pthread_mutex_lock(&ledger);
    pthread_mutex_unlock(&ledger);
    return unused;
}

// glibc's mutex holds 2 once somebody sleeps on it.
static void queue(void) {
    pthread_t auditor;
    pthread_mutex_lock(&ledger);
    pthread_create(&auditor, NULL, audit, NULL);
    do
        usleep(20000);
    while (__atomic_load_n((int *)&ledger, __ATOMIC_RELAXED) != 2);
    pthread_mutex_unlock(&ledger);
    pthread_join(auditor, NULL);
}

static pthread_mutex_t journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t journal_is_taken;

static void *sync_journal(void *unused) {
    WEFT_THREAD_NAME("journal writer");
    pthread_mutex_lock(&journal); // the holder's line
    pthread_barrier_wait(&journal_is_taken);
    do
        usleep(200000);
    while (__atomic_load_n((int *)&journal, __ATOMIC_RELAXED) != 2);
    pthread_mutex_unlock(&journal);
    return unused;
}

// The last frame waits for a lock, whose holder's track lies under many others.
static void hitch(void) {
    pthread_t thread;
    for (int i = 1; i <= FRAMES; i++) {
        pthread_create(&thread, NULL, greet, &i);
        pthread_join(thread, NULL);
    }
    pthread_barrier_init(&journal_is_taken, NULL, 2);
    WEFT_FRAME("game");
    for (int frame = 1; frame <= 9; frame++) {
        if (frame == 9) {
            pthread_create(&thread, NULL, sync_journal, NULL);
            pthread_barrier_wait(&journal_is_taken);
        }
        WEFT_BEGIN("save");
        pthread_mutex_lock(&journal);
        pthread_mutex_unlock(&journal);
        WEFT_END();
        spin(frame == 9 ? 30000 : 1000);
        WEFT_FRAME("game");
    }
    pthread_join(thread, NULL);
}

static void *finish_job(void *unused) {
    WEFT_THREAD_NAME("finisher");
    WEFT_FIBER_ENTER("job", 1);
    WEFT_FLOW_END("order", 9);
    usleep(20000);
    WEFT_END();
    WEFT_FIBER_LEAVE();
    WEFT_SPAN_END("download", 1);
    return unused;
}

// Two spans that begin at once, and a fiber and a flow that change threads.
static void relay(void) {
    WEFT_SPAN_BEGIN("download", 1);
    WEFT_SPAN_BEGIN("download", 2);
    WEFT_FLOW_BEGIN("order", 9);
    usleep(20000);
    WEFT_FIBER_ENTER("job", 1);
    WEFT_BEGIN("cook");
    WEFT_FIBER_LEAVE();
    WEFT_SPAN_END("download", 2);
    pthread_t finisher;
    pthread_create(&finisher, NULL, finish_job, NULL);
    pthread_join(finisher, NULL);
}

static void plain(void) {
    spin(200000);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"game", game},   {"crowd", crowd}, {"threads", threads}, {"markup", markup},
                  {"crash", crash}, {"echo", echo},   {"heap", heap},       {"plain", plain},
                  {"queue", queue}, {"relay", relay}, {"hitch", hitch},     {"doom", doom},
                  {"serve", serve}};
    WEFT_THREAD_NAME("main");
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
}
