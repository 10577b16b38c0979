// Two threads pass a byte back and forth. A zone `request` has a thousand such turns.
//
//   requests REQUESTS
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft.h>

static int there[2], back[2];

static void *echo(void *unused) {
    for (char byte; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;)
        continue;
    return unused;
}

// Their long waits start far before the blocks in which they are stored.
static void *doze(void *seed) {
    for (unsigned state = (unsigned)(size_t)seed;;)
        usleep((useconds_t)(rand_r(&state) % 10000000));
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 2 || pipe(there) != 0 || pipe(back) != 0)
        return 1;
    pthread_create(&(pthread_t){0}, NULL, echo, NULL);
    for (size_t i = 0; i < 50; i++)
        pthread_create(&(pthread_t){0}, NULL, doze, (void *)i);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        WEFT_ZONE("request");
        for (int turn = 0; turn < 1000; turn++)
            if (write(there[1], "x", 1) != 1 || read(back[0], &(char){0}, 1) != 1)
                return 1;
    }
}
