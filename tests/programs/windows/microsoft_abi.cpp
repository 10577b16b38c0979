// Marks of both kinds, for Microsoft's ABI. It has no C runtime, as none of Microsoft's is at hand.
#include <tracy/TracyC.h>
#include <weft.h>
#ifdef __cplusplus
#include <tracy/Tracy.hpp>
extern "C" {
#endif

int _fltused;
void *busy_lock;
__declspec(dllimport) void ExitProcess(unsigned status), Sleep(unsigned ms);
__declspec(dllimport) void AcquireSRWLockExclusive(void *lock), ReleaseSRWLockExclusive(void *lock);
__declspec(dllimport) void *CreateThread(void *, size_t, int (*run)(void *), void *, int, int *);

static int visit(void *unused) {
    AcquireSRWLockExclusive(&busy_lock);
    return unused != NULL;
}

static void step(int number) {
#if defined(__cplusplus) || defined(__clang__)
    WEFT_FUNCTION();
#else
    WEFT_BEGIN("step");
#endif
    WEFT_ZONE_TEXT("%d of %.1Lf", number, 2.5L);
    TracyCZoneN(zone, "by context", 1);
    TracyCZoneEnd(zone);
#ifdef __cplusplus
    ZoneScopedN("scoped");
    ZoneValue(number);
    FrameMark;
#elif !defined(__clang__)
    WEFT_END();
#endif
}

void start(void) {
    for (int i = 0; i < 3; i++)
        step(i);
    WEFT_COUNTER("load", 0.5);
    ___tracy_emit_memory_alloc_named(&_fltused, sizeof _fltused, "short form");
    AcquireSRWLockExclusive(&busy_lock);
    CreateThread(NULL, 0, visit, NULL, 0, NULL);
    Sleep(100);
    ReleaseSRWLockExclusive(&busy_lock);
    Sleep(20);
    ExitProcess(0);
}

#ifdef __cplusplus
}
#endif
