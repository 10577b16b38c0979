// held_up KIND: threads that wait for work in one place, and are held up in another.
#include "burn.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { JOBS = 20 };

static sem_t jobs, row;
static atomic_int word;
static mtx_t c11_mutex;
static pthread_mutex_t pair[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static char kind;

APART static void compute(long ms) {
    for (long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
         clock_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (int i = 0; i < 20000; i++)
            __asm__ volatile("");
}

APART static int next_job(void) {
    return sem_wait(&jobs) == 0;
}

// Its name does not give it away.
APART static void claim_row(void) {
    if (kind == 's')
        sem_wait(&row);
    else if (kind == 'c')
        mtx_lock(&c11_mutex);
    else
        while (atomic_exchange(&word, 1))
            syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL);
    KEEP_FRAME();
}

APART static void handle_job(void) {
    compute(2);
    claim_row();
    usleep(8000);
    word = 0;
    if (kind == 's')
        sem_post(&row);
    else if (kind == 'c')
        mtx_unlock(&c11_mutex);
    else
        syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
    KEEP_FRAME();
}

static void *worker(void *unused) {
    for (int i = 0; i < JOBS && next_job(); i++)
        handle_job();
    return unused;
}

APART static void *transfer(void *first) {
    pthread_mutex_lock(&pair[first != NULL]);
    usleep(100000);
    puts("stuck");
    fflush(stdout);
    pthread_mutex_lock(&pair[first == NULL]);
    return first;
}

// Sleeps briefly on a CPU that others keep busy.
APART static void nap(void) {
    for (int i = 0; i < 40; i++)
        usleep(100);
    KEEP_FRAME();
}

APART static int query(int database) {
    char byte = 0;
    return write(database, &byte, 1) == 1 && read(database, &byte, 1) == 1;
}

APART static void handle_request(int database) {
    compute(3);
    query(database);
    compute(3);
    KEEP_FRAME();
}

static void ask_a_database(void) {
    int links[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, links);
    if (fork() == 0) {
        close(links[0]);
        for (char byte; read(links[1], &byte, 1) == 1 && usleep(5000) == 0 &&
                        write(links[1], &byte, 1) == 1;) {
        }
        _exit(0);
    }
    for (int i = 0; i < JOBS; i++)
        handle_request(links[0]);
}

int main(int argc, char **argv) {
    pthread_t threads[2];
    kind = *argv[argc - 1];
    if (kind == 'n' || kind == 'a') {
        (kind == 'n' ? nap : ask_a_database)();
        return 0;
    }
    sem_init(&jobs, 0, 0);
    sem_init(&row, 0, 1);
    mtx_init(&c11_mutex, mtx_plain);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, kind == 'd' ? transfer : worker, i ? threads : NULL);
    for (int i = 0; i < JOBS; i++) {
        sem_post(&jobs);
        sem_post(&jobs);
        usleep(40000);
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
