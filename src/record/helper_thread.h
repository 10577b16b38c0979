#pragma once

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

// Starts a named thread that leaves every signal to the recorder's main thread.
// Returns 0 or an error number.
static inline int helper_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                                      void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status == 0)
        pthread_setname_np(*thread, name);
    return status;
}

// Lets the program go first. On Linux this is the calling thread's priority, not the process's.
static inline void helper_thread_lower_priority(void) {
    enum { NICENESS = 10 }; // not the lowest: the thread shares locks with those that drain
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
}
