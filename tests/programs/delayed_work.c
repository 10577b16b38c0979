// A frame, a span, a flow and a fiber's zone, each of which has to wait for a worker's decode().
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
#include <weft.h>

static sem_t asked, done;

__attribute__((noipa)) static int decode(void) {
    return usleep(50000) + 1;
}

static void *work(void *unused) {
    sem_wait(&asked);
    WEFT_FLOW_STEP("job", 1);
    decode();
    WEFT_SPAN_END("load", 1);
    sem_post(&done);
    return unused;
}

int main(void) {
    pthread_t worker;
    sem_init(&asked, 0, 0);
    sem_init(&done, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    WEFT_FRAME("main");
    usleep(1000);
    WEFT_FRAME("main");
    WEFT_FIBER_ENTER("loader", 1);
    {
        WEFT_ZONE("on fiber");
        WEFT_SPAN_BEGIN("load", 1);
        WEFT_FLOW_BEGIN("job", 1);
        sem_post(&asked);
        WEFT_FIBER_LEAVE();
        sem_wait(&done);
        WEFT_FIBER_ENTER("loader", 1);
        WEFT_FLOW_END("job", 1);
    }
    WEFT_FIBER_LEAVE();
    WEFT_FRAME("main");
    return pthread_join(worker, NULL);
}
