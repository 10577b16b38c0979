// Prints how many bytes of a fiber's stack each kind of event takes, the first time and later.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>
#include <weft.h>

enum { PAINT = 0xa5 };

static _Alignas(64) unsigned char stack[1 << 17];
static char long_text[3000];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;

static void zone(void) {
    WEFT_ZONE("zone");
}

static void message(void) {
    WEFT_MESSAGE("%d %g %s", 1, 1e300, long_text);
}

static void exotic_message(void) {
    WEFT_MESSAGE("%Lf", 1e300L);
}

static void heap(void) {
    block = malloc(10);
    block = realloc(block, 20);
    free(block);
}

static void library_call(void) {
    close(open("/nowhere/at/all", O_RDONLY));
}

static void blocking_call(void) {
    usleep(2000);
}

static void lock_wait(void) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

static void computing(void) {
    for (long i = 0; i < 200000000; i++)
        __asm__ volatile("");
}

static void *hold_the_lock(void *is_held) {
    pthread_mutex_lock(&mutex);
    __atomic_store_n((int *)is_held, 1, __ATOMIC_RELEASE);
    usleep(20000);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void measure(const char *name, void (*work)(void)) {
    static ucontext_t home, fiber;
    memset(stack, PAINT, sizeof stack);
    for (int i = 0; i < 3; i++) {
        pthread_t holder;
        int is_held = 0;
        pthread_create(&holder, NULL, hold_the_lock, &is_held);
        while (!__atomic_load_n(&is_held, __ATOMIC_ACQUIRE)) {
        }
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        fiber.uc_link = &home;
        makecontext(&fiber, work, 0);
        swapcontext(&home, &fiber);
        pthread_join(holder, NULL);
    }
    size_t untouched = 0;
    while (stack[untouched] == PAINT)
        untouched++;
    printf("%s %zu\n", name, sizeof stack - untouched);
}

#define MEASURE(work) measure(#work, work)

int main(void) {
    memset(long_text, 'x', sizeof long_text - 1);
    MEASURE(computing);
    MEASURE(zone);
    MEASURE(message);
    MEASURE(exotic_message);
    MEASURE(heap);
    MEASURE(library_call);
    MEASURE(blocking_call);
    MEASURE(lock_wait);
    return 0;
}
