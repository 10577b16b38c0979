// A client, and a store that it asks over a socket. Now and then a request is slow, though neither
// the client nor the code that serves it is to blame. `weft why` finds what is:
//
//   weft record --waits -- ./store
//   weft why trace.weft --zone request
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft.h>

enum { REQUESTS = 400, ROWS = 1 << 16 };

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static uint64_t rows[ROWS];
static volatile uint64_t statistics;

__attribute__((noinline)) static void compact(void) {
    for (int pass = 0; pass < 1000; pass++)
        for (int i = 1; i < ROWS; i++)
            rows[i] = rows[i - 1] * 31 + (rows[i] >> 7) + 1;
}

static void *janitor(void *unused) {
    pthread_setname_np(pthread_self(), "janitor");
    for (;;) {
        usleep(250000);
        pthread_mutex_lock(&table);
        compact();
        pthread_mutex_unlock(&table);
    }
    return unused;
}

// The hottest function of all, which holds up nobody.
__attribute__((noinline)) static void *gather_statistics(void *unused) {
    pthread_setname_np(pthread_self(), "statistics");
    for (;; usleep(1000))
        for (int i = 0; i < 500000; i++)
            statistics += (uint64_t)i;
    return unused;
}

__attribute__((noinline)) static uint64_t look_up(uint64_t key) {
    pthread_mutex_lock(&table);
    for (int i = 0; i < 20000; i++)
        key = rows[key % ROWS] + (uint64_t)i;
    pthread_mutex_unlock(&table);
    return key;
}

static void serve(int client) {
    pthread_create(&(pthread_t){0}, NULL, janitor, NULL);
    pthread_create(&(pthread_t){0}, NULL, gather_statistics, NULL);
    for (uint64_t key; read(client, &key, sizeof key) == sizeof key;) {
        key = look_up(key);
        if (write(client, &key, sizeof key) != sizeof key)
            break;
    }
}

int main(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return EXIT_FAILURE;
    if (fork() == 0) {
        close(ends[0]);
        serve(ends[1]);
        _exit(EXIT_SUCCESS);
    }
    for (uint64_t key = 0, value; key < REQUESTS; key++, usleep(2000)) {
        WEFT_ZONE("request");
        if (write(ends[0], &key, sizeof key) != sizeof key ||
            read(ends[0], &value, sizeof value) != sizeof value)
            return EXIT_FAILURE;
    }
    close(ends[0]);
    wait(NULL);
    printf("%d requests served\n", REQUESTS);
    return EXIT_SUCCESS;
}
