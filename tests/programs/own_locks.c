// A lock made of a futex and one made of a semaphore, beside two that only hand over work.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static int gate, news;
static sem_t row, jobs;

KEPT static int enter(void) {
    while (__atomic_exchange_n(&gate, 1, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, 1, NULL);
    return 0;
}

KEPT static int update(void) {
    enter();
    usleep(5000);
    __atomic_store_n(&gate, 0, __ATOMIC_SEQ_CST);
    return syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, 1) + usleep(2000);
}

KEPT static int edit(void) {
    return sem_wait(&row) + usleep(5000) + sem_post(&row) + usleep(2000);
}

static void *work(void *unused) {
    sem_wait(&jobs);
    while (!__atomic_load_n(&news, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &news, FUTEX_WAIT_PRIVATE, 0, NULL);
    for (int i = 0; i < 20; i++)
        i < 10 ? update() : edit();
    return unused;
}

int main(void) {
    pthread_t threads[2];
    sem_init(&row, 0, 1);
    sem_init(&jobs, 0, 0);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    usleep(20000);
    sem_post(&jobs);
    sem_post(&jobs);
    usleep(20000);
    __atomic_store_n(&news, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &news, FUTEX_WAKE_PRIVATE, 2);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}
