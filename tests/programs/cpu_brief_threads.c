// Does all its work in threads that last a small part of a sampling period.
#include "burn.h"

#include <pthread.h>

static void *work(void *argument) {
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 500000)
        spin(10000);
    return argument;
}

int main(void) {
    for (int i = 0; i < 400; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
