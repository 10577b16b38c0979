// What the programs that test the runtime share.
#pragma once

#include "scenarios.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            perror(#condition);                                                                    \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)

static inline pthread_t start_thread(void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, &attributes, run, argument) == 0);
    return thread;
}

static inline int wait_for(pid_t child) {
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}

// Tells the test that the program has come this far, and waits for its go-ahead.
static inline void meet_the_test(void) {
    printf("ready %d\n", (int)getpid());
    fflush(stdout);
    char byte;
    REQUIRE(read(STDIN_FILENO, &byte, 1) >= 0);
}
