// The making of threads.
#include "hooks/linux/next.h"
#include "hooks/linux/timer.h"
#include "runtime/core.h"
#include "runtime/front.h"

#include <pthread.h>
#include <threads.h>

DECLARE_NEXT(pthread_create)
DECLARE_NEXT(thrd_create)

// A thread may end before its first sample. The function that it starts in is then all that tells
// where its time went.
static void name_routine(uintptr_t routine) {
    if (launch_recording.settings.flags & WIRE_NAMES_ROUTINES)
        front_record(&(struct event){.kind = WIRE_THREAD_ROUTINE, .values = {routine}});
}

HOOK int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                        void *(*start_routine)(void *), void *arg) {
    name_routine((uintptr_t)start_routine);
    struct thread_start start = timer_wrap((struct thread_start){start_routine, arg});
    int failure = next_pthread_create()(newthread, attr, start.routine, start.argument);
    if (failure)
        timer_unwrap(start);
    return failure;
}

HOOK int thrd_create(thrd_t *thr, thrd_start_t func, void *arg) {
    name_routine((uintptr_t)func);
    struct thread_start start =
        timer_wrap((struct thread_start){(void *(*)(void *))(void (*)(void))func, arg});
    int result =
        next_thrd_create()(thr, (thrd_start_t)(void (*)(void))start.routine, start.argument);
    if (result != thrd_success)
        timer_unwrap(start);
    return result;
}
