// Uses each macro of weft.h, on any system, and says whether one changed the thread's error.
#include <weft.h>

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#ifdef _WIN32
#include <windows.h>
#else
#define SetLastError(error) (void)(error)
#define GetLastError() ((unsigned)errno)
#endif

static sem_t is_waiting, has_waited;
static char lock, blocks[2];

static void set_errors(void) {
    errno = EDOM;
    SetLastError(EDOM);
}

static void say_errors(void) {
    puts(GetLastError() == EDOM && errno == EDOM ? "kept" : "changed");
}

__attribute__((noinline)) static void zones(const char *name) {
    WEFT_FUNCTION();
    WEFT_ZONE_TEXT("%zu %lld %.2f %s", sizeof(int), -(1LL << 40), 0.125, "é");
    WEFT_ZONE_VALUE(INT64_MIN + 1);
    WEFT_ZONE_STACK();
    WEFT_ZONE_COLORED("colored", 0x102030);
    WEFT_ZONE_TEXT("%.1Lf", 2.5L);
    WEFT_ZONE("renamed later");
    WEFT_ZONE_NAME("number %d", 3);
    WEFT_ZONE_COLOR(0xff0000);
    WEFT_ZONE_DYNAMIC(name);
    WEFT_BEGIN("begun");
    WEFT_BEGIN_DYNAMIC(name);
    WEFT_END();
    WEFT_END();
    WEFT_GPU_ZONE("without --gpu");
    WEFT_GPU_BEGIN("without --gpu");
    WEFT_GPU_END();
    WEFT_VULKAN_ZONE(NULL, "without --gpu");
    WEFT_VULKAN_BEGIN(NULL, "without --gpu");
    WEFT_VULKAN_END(NULL);
}

__attribute__((noinline)) static void moments(const char *name) {
    for (int i = 0; i < 3; i++) {
        WEFT_FRAME("frame");
        WEFT_FRAME_DYNAMIC(name);
        WEFT_FRAME_BEGIN("paused");
        WEFT_COUNTER("counter", i + 0.5);
        WEFT_COUNTER_DYNAMIC(name, -i);
        WEFT_FRAME_END("paused");
    }
    WEFT_MESSAGE("recording: %d", WEFT_RECORDING());
    WEFT_MESSAGE_STACK("with a stack");
    WEFT_SNAPSHOT("snapshot");
    WEFT_ALLOC("pool", &blocks[0], 100);
    WEFT_ALLOC("pool", &blocks[1], 48);
    WEFT_FREE("pool", &blocks[0]);
    WEFT_FREE_ALL("another pool");
}

static void fibers(const char *name) {
    WEFT_FIBER_ENTER("first", 1);
    WEFT_BEGIN("in first");
    WEFT_FIBER_SWITCH_DYNAMIC(name, 2);
    WEFT_MESSAGE("in second");
    WEFT_FIBER_SWITCH("first", 1);
    WEFT_END();
    WEFT_FIBER_LEAVE();
    WEFT_FIBER_END(1);
    WEFT_FIBER_ENTER_DYNAMIC(name, 2);
    WEFT_FIBER_LEAVE();
}

static void *work(void *name) {
    set_errors();
    WEFT_THREAD_NAME("worker");
    WEFT_SPAN_TEXT("span", 1, "text %d", 1);
    WEFT_SPAN_END("span", 1);
    WEFT_SPAN_TEXT_DYNAMIC((char *)name, UINT64_MAX, "text %d", 2);
    WEFT_SPAN_END_DYNAMIC((char *)name, UINT64_MAX);
    WEFT_FLOW_STEP("flow", 1);
    WEFT_FLOW_STEP_DYNAMIC((char *)name, 2);
    WEFT_LOCK_WAIT("lock", &lock);
    WEFT_LOCK_GIVE_UP(&lock);
    WEFT_LOCK_WAIT("lock", &lock);
    say_errors();
    sem_post(&is_waiting);
    sem_wait(&has_waited);
    WEFT_LOCK_WAIT_END(&lock);
    WEFT_LOCK_TAKEN(&lock);
    WEFT_LOCK_RELEASE(&lock);
    return NULL;
}

int main(void) {
    char name[] = "dynamic";
    sem_init(&is_waiting, 0, 0);
    sem_init(&has_waited, 0, 0);
    set_errors();
    WEFT_THREAD_NAME("main");
    zones(name);
    moments(name);
    fibers(name);
    WEFT_SPAN_BEGIN("span", 1);
    WEFT_SPAN_BEGIN_DYNAMIC(name, UINT64_MAX);
    WEFT_FLOW_BEGIN("flow", 1);
    WEFT_FLOW_BEGIN_DYNAMIC(name, 2);
    WEFT_LOCK_TAKEN(&lock);
    say_errors();
    pthread_t worker;
    pthread_create(&worker, NULL, work, name);
    sem_wait(&is_waiting);
    WEFT_LOCK_RELEASE(&lock);
    sem_post(&has_waited);
    pthread_join(worker, NULL);
    WEFT_FLOW_END("flow", 1);
    WEFT_FLOW_END_DYNAMIC(name, 2);
    return 0;
}
