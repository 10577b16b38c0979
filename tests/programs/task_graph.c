// Runs a graph of tasks. Each argument is the script of a worker, which is a thread or a process by
// turns: "t5:20" is task 5, a zone that sleeps 20 ms; "p3" posts to edge 3 and "w3" waits for it.
// An edge's number gives its kind.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft.h>

enum { PIPE, SOCKET, EVENT, SEMAPHORE, FUTEX, KINDS, EDGES = 64 };

static struct edge {
    int ends[2], word;
    sem_t semaphore;
} * edges;

static void use(int number, int posts) {
    struct edge *edge = &edges[number];
    uint64_t value = 1;
    if (number % KINDS == SEMAPHORE) {
        (posts ? sem_post : sem_wait)(&edge->semaphore);
    } else if (number % KINDS == FUTEX && posts) {
        __atomic_store_n(&edge->word, 1, __ATOMIC_SEQ_CST);
        syscall(SYS_futex, &edge->word, FUTEX_WAKE, 1);
    } else if (number % KINDS == FUTEX) {
        while (!__atomic_load_n(&edge->word, __ATOMIC_SEQ_CST))
            syscall(SYS_futex, &edge->word, FUTEX_WAIT, 0, NULL);
    } else if ((posts ? write(edge->ends[1], &value, 8) : read(edge->ends[0], &value, 8)) != 8) {
        abort();
    }
}

static void *work(void *script) {
    for (char *rest = script, *word; (word = strsep(&rest, " ")) && *word;) {
        if (*word == 't') {
            WEFT_ZONE_DYNAMIC(strsep(&word, ":"));
            usleep(1000 * atoi(word));
        } else {
            use(atoi(word + 1), *word == 'p');
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t threads[EDGES];
    edges = mmap(NULL, EDGES * sizeof *edges, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                 -1, 0);
    for (int i = 0; i < EDGES; i++) {
        int *ends = edges[i].ends;
        if (i % KINDS == EVENT)
            ends[0] = ends[1] = eventfd(0, 0);
        else if (i % KINDS == PIPE ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
            abort();
        sem_init(&edges[i].semaphore, 1, 0);
    }
    for (int i = 1; i < argc; i += 2)
        if (fork() == 0)
            _exit(work(argv[i]) != NULL);
    for (int i = 2; i < argc; i += 2)
        pthread_create(&threads[i], NULL, work, argv[i]);
    for (int i = 2; i < argc; i += 2)
        pthread_join(threads[i], NULL);
    while (wait(NULL) > 0) {
    }
}
