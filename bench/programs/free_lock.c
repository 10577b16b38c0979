// Prints the nanoseconds that it takes to lock and unlock a free mutex.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 20000000 };

static void *lock_and_unlock(void *mutex) {
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(mutex);
        pthread_mutex_unlock(mutex);
    }
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    printf("%f\n", ((double)spent.tv_sec * 1e9 + (double)spent.tv_nsec) / ROUNDS);
    return NULL;
}

// On a second thread, since glibc leaves out the atomic instructions while there is only one.
int main(void) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t thread;
    pthread_create(&thread, NULL, lock_and_unlock, &mutex);
    return pthread_join(thread, NULL);
}
