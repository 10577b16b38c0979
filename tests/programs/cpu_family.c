// Works in its main thread, a second thread, a forked child, and that child after an exec.
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void in_main_thread(void) {
    burn_ms(60);
}

NOINLINE static void *in_worker(void *argument) {
    pthread_setname_np(pthread_self(), "worker");
    burn_ms(180);
    return argument;
}

NOINLINE static void in_child(void) {
    burn_ms(61);
}

NOINLINE static void after_exec(void) {
    burn_ms(62);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        after_exec();
        return 0;
    }
    pthread_t worker;
    pthread_create(&worker, NULL, in_worker, NULL);
    in_main_thread();
    pthread_join(worker, NULL);
    if (fork() == 0) {
        in_child();
        execl(argv[0], argv[0], "again", NULL);
        _exit(1);
    }
    int status;
    wait(&status);
    printf("child gave %d\n", status);
    return 0;
}
