// Each of Tracy's macros for C, with the same marks as tracy_marks.cpp where there are such.
#include <tracy/TracyC.h>

#include <pthread.h>
#include <unistd.h>

// clang-format off
static void plain(void) {
    TracyCZone(a, 1) TracyCZoneEnd(a)
    TracyCZoneC(b, 0xff0000, 1); TracyCZoneEnd(b);
    TracyCZone(off, 0); TracyCZoneText(off, "never", 5); TracyCZoneEnd(off);
    TracyCZoneN(c, "named", 1); TracyCZoneEnd(c);
    TracyCZoneNC(d, "named", 0xff0000, 1); TracyCZoneEnd(d);
}

static void with_stack(void) {
    TracyCZoneS(a, 8, 1); TracyCZoneEnd(a);
    TracyCZoneCS(b, 0xff0000, 8, 1); TracyCZoneEnd(b);
    TracyCZoneNS(c, "named stack", 8, 1); TracyCZoneEnd(c);
    TracyCZoneNCS(d, "named stack", 0xff0000, 8, 1); TracyCZoneEnd(d);
}

static void annotated(void) {
    TracyCZone(outer, 1);
    TracyCZoneName(outer, "outer!", 5); TracyCZoneValue(outer, 7); TracyCZoneColor(outer, 0x12);
    TracyCZoneText(outer, "one!", 3); TracyCZoneTextF(outer, "%d", 2);
    TracyCZone(inner, 1); TracyCZoneNameF(inner, "inner %d", 1); TracyCZoneEnd(inner);
    TracyCZoneEnd(outer);
}

static void marks(void) {
    for (int i = 0; i < 3; i++) {
        TracyCFrameMark TracyCFrameMarkNamed("named")
        TracyCFrameMarkStart("paused"); TracyCFrameMarkEnd("paused");
    }
    TracyCPlot("plot", 0.0); TracyCPlotF("plot", 1.0F); TracyCPlotI("plot", 2);
    TracyCMessage("message!", 7); TracyCMessageL("message"); TracyCAppInfo("message!", 7);
    TracyCMessageC("message!", 7, 0xff); TracyCMessageLC("message", 0xff);
    TracyCMessageS("stack!", 5, 8); TracyCMessageLS("stack", 8);
    TracyCMessageCS("stack!", 5, 0xff, 8); TracyCMessageLCS("stack", 0xff, 8);

    TracyCFrameImage(NULL, 4, 4, 0, 0); TracyCPlotConfig("plot", TracyPlotFormatMemory, 1, 0, 0);
    TracyCMemoryDiscard("pool"); TracyCMemoryDiscardS("pool", 8);
    TracyCSecureMemoryDiscard("pool"); TracyCSecureMemoryDiscardS("pool", 8);
    (void)TracyCBeginSamplingProfiling(); TracyCEndSamplingProfiling();
}

static void memory(void) {
    __attribute__((unused)) static char block[8];
    TracyCAlloc(block, 1); TracyCFree(block);
    TracyCAllocS(block, 2, 8); TracyCFreeS(block, 8);
    TracyCSecureAlloc(block, 3); TracyCSecureFree(block);
    TracyCSecureAllocS(block, 4, 8); TracyCSecureFreeS(block, 8);
    TracyCAllocN(block, 5, "pool"); TracyCFreeN(block, "pool");
    TracyCAllocNS(block, 6, 8, "pool"); TracyCFreeNS(block, 8, "pool");
    TracyCSecureAllocN(block, 7, "pool"); TracyCSecureFreeN(block, "pool");
    TracyCSecureAllocNS(block, 8, 8, "pool"); TracyCSecureFreeNS(block, 8, "pool");
}
// clang-format on

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
__attribute__((unused)) static TracyCLockCtx lock;
__attribute__((unused)) static const char job[] = "job";
static int wants_lock;

static void *work(void *result) {
    TracyCSetThreadName("worker");
    TracyCFiberEnter(job);
    TracyCZoneN(zone, "in fiber", 1);
    TracyCZoneEnd(zone);
    TracyCFiberLeave;

    TracyCLockBeforeLock(lock);
    __atomic_store_n(&wants_lock, 1, __ATOMIC_RELEASE);
    pthread_mutex_lock(&mutex);
    TracyCLockAfterLock(lock);
    pthread_mutex_unlock(&mutex);
    TracyCLockAfterUnlock(lock);
    return result;
}

static void threads(void) {
    TracyCLockAnnounce(lock);
    TracyCLockCustomName(lock, "new name!", 8);
    if (pthread_mutex_trylock(&mutex) != 0)
        _exit(1);
    TracyCLockAfterTryLock(lock, 1);
    TracyCLockMark(lock);

    TracyCFiberEnter(job);
    TracyCZoneN(zone, "in fiber", 1);
    TracyCFiberLeave;
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    while (!__atomic_load_n(&wants_lock, __ATOMIC_ACQUIRE))
        usleep(100);
    pthread_mutex_unlock(&mutex);
    TracyCLockAfterUnlock(lock);
    pthread_join(worker, NULL);
    TracyCFiberEnter(job);
    TracyCZoneEnd(zone);
    TracyCFiberLeave;

    TracyCLockBeforeLock(lock); // it is free, so this is no wait
    TracyCLockAfterLock(lock);
    TracyCLockAfterUnlock(lock);
    TracyCLockTerminate(lock);
}

int main(void) {
    plain();
    with_stack();
    annotated();
    marks();
    memory();
    threads();
    return TracyCIsConnected && !TracyCIsStarted;
}
