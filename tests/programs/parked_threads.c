// parked_threads COUNT: starts that many threads, prints a line, and ends with its input.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *park(void *unused) {
    pause();
    return unused;
}

int main(int argc, char **argv) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    for (long left = argc > 1 ? atol(argv[1]) : 0; left; left--)
        if (pthread_create(&thread, &attributes, park, NULL) != 0)
            return 1;
    puts("started");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
