// What a server does over some seconds.
#include "burn.h"
#include "scenarios.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;

NOINLINE static void serve(int ms) {
    burn_ms(ms);
}

NOINLINE static void *take_a_nap(void *result) {
    WEFT_ZONE("nap");
    usleep(1300000);
    return result;
}

// Its zones, a span, a wait and a block all outlast a period of a second.
static void requests(UNUSED char **arguments) {
    WEFT_ZONE("session");
    pthread_t sleeper;
    pthread_create(&sleeper, NULL, take_a_nap, NULL);
    kept = malloc(123457);
    WEFT_SPAN_BEGIN("upload", 7);
    for (int i = 0; i < 280; i++) {
        WEFT_ZONE("request");
        serve(1);
        usleep(9000);
        WEFT_COUNTER("served", i);
        WEFT_FRAME("tick");
    }
    WEFT_SPAN_END("upload", 7);
    free(kept);
    pthread_join(sleeper, NULL);
}

// Until its input ends. Run it with a long last argument, which makes room for the titles.
static void workers(char **arguments) {
    char *title = program_invocation_name, *end = strchr(arguments[0], '\0');
    for (int i = 0; i < 2; i++) {
        if (fork())
            continue;
        memset(title, 0, (size_t)(end - title));
        snprintf(title, (size_t)(end - title), "service: worker %d", i);
        serve(100);
        getchar();
        _exit(0);
    }
    while (wait(NULL) > 0) {
    }
}

static void busy(char **arguments) {
    serve((int)strtol(arguments[0], NULL, 10));
}

static void slow_request(UNUSED char **arguments) {
    for (int i = 0; i < 400; i++) {
        WEFT_ZONE("request");
        usleep(i % 100 == 99 ? 400000 : 10000);
    }
}

SCENARIOS(SCENARIO(requests), SCENARIO(workers), SCENARIO(busy), SCENARIO(slow_request))
