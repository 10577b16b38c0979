// Blocks in calls that go on inside libc. Build it with _FORTIFY_SOURCE.
#include <poll.h>
#include <stdio.h>
#include <threads.h>
#include <unistd.h>

static int ends[2];

static int write_late(void *unused) {
    (void)unused;
    thrd_sleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    return (int)write(ends[1], "x", 1);
}

int main(int argc, char **argv) {
    (void)argv;
    char byte[1];
    thrd_t writer;
    if (pipe(ends) != 0)
        return 1;
    // The compiler cannot know these sizes, and so leaves the checks to libc.
    int ready = poll((struct pollfd[1]){{.fd = ends[0], .events = POLLIN}}, (nfds_t)argc, 20);
    if (thrd_create(&writer, write_late, NULL) != thrd_success)
        return 1;
    printf("%d %zd\n", ready, read(ends[0], byte, (size_t)argc));
    return thrd_join(writer, NULL);
}
