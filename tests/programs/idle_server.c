// A server that nobody calls: a loop with a timeout, and a pool that is never given a job.
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;
static void *volatile kept;

static void *await_job(void *unused) {
    pthread_mutex_lock(&mutex);
    while (pthread_cond_wait(&has_job, &mutex) == 0) {
    }
    return unused;
}

__attribute__((noinline)) static void serve(int requests) {
    for (int i = 0; i < 10; i++)
        poll(&(struct pollfd){.fd = requests, .events = POLLIN}, 1, 30);
}

int main(void) {
    int requests[2];
    pthread_t thread;
    kept = malloc(1);
    if (pipe(requests) != 0 || pthread_create(&thread, NULL, await_job, NULL) != 0)
        return 1;
    serve(requests[0]);
    return 0;
}
