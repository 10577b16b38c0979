// One thread works in the kernel and one in user mode, for 200 ms each.
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

NOINLINE static void *read_zeroes(void *argument) {
    static char buffer[1 << 20];
    pthread_setname_np(pthread_self(), "reader");
    int fd = open("/dev/zero", O_RDONLY);
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < 200000000 && read(fd, buffer, sizeof buffer) > 0)
        continue;
    return argument;
}

int main(void) {
    pthread_t reader;
    pthread_create(&reader, NULL, read_zeroes, NULL);
    pthread_join(reader, NULL);
    burn_ms(200);
    return 0;
}
