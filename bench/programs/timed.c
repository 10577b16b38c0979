// timed COMMAND...: ends its standard error with the seconds that the command took.
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    double start_s = now_s();
    if (argc > 1 && fork() == 0) {
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    int status = 1;
    wait(&status);
    fprintf(stderr, "took %f\n", now_s() - start_s);
    return status != 0;
}
