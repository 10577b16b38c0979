// A prefork server and its client. Each worker process has a thread that reads requests and one
// that answers them. The answer to one request in 50 has to load a template first.
#include "../burn.h"
#include "../marks.h"

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { WORKERS = 3, REQUESTS = 200, COLD_EVERY = 50, LOAD_MS = 80 };

static int connection[2], queue[2];

NOINLINE static void load_template(void) {
    REQUIRE(poll(NULL, 0, LOAD_MS) == 0); // stands for a slow disk
    KEEP_FRAME();
}

NOINLINE static void answer(int id) {
    WEFT_FUNCTION();
    WEFT_FLOW_STEP("request", id);
    if (id % COLD_EVERY == 0)
        load_template();
    spin(50000);
    REQUIRE(write(connection[1], &id, sizeof id) == sizeof id);
}

static void *answer_all(void *unused) {
    WEFT_THREAD_NAME("answerer");
    for (int id; read(queue[0], &id, sizeof id) == sizeof id;)
        answer(id);
    return unused;
}

static void serve(void) {
    pthread_t answerer;
    REQUIRE(close(connection[0]) == 0 && pipe(queue) == 0);
    REQUIRE(pthread_create(&answerer, NULL, answer_all, NULL) == 0);
    WEFT_THREAD_NAME("reader");
    for (int id; read(connection[1], &id, sizeof id) == sizeof id;) {
        WEFT_ZONE("parse");
        WEFT_FLOW_STEP("request", id);
        REQUIRE(write(queue[1], &id, sizeof id) == sizeof id);
    }
    close(queue[1]);
    pthread_join(answerer, NULL);
    _exit(0);
}

int main(void) {
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, connection) == 0);
    for (int i = 0; i < WORKERS; i++)
        if (fork() == 0)
            serve();
    for (int id = 1, answered; id <= REQUESTS; id++) {
        WEFT_ZONE("ask");
        WEFT_FLOW_BEGIN("request", id);
        REQUIRE(write(connection[0], &id, sizeof id) == sizeof id);
        REQUIRE(read(connection[0], &answered, sizeof answered) == sizeof answered);
        WEFT_FLOW_END("request", answered);
    }
    close(connection[0]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
