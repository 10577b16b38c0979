// Fibers, spans and flows.
#include "marks.h"

#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

enum { WORKERS = 3, FIBERS = 5 };

struct fiber {
    ucontext_t context, *worker;
    int is_done;
    char stack[64 << 10];
};

static struct fiber fibers[FIBERS];
static int pipes[WORKERS][2];
static long rounds, leaves;

static void yield(int index) {
    swapcontext(&fibers[index].context, fibers[index].worker);
}

static void nest(int index) {
    for (long round = 0; round < rounds; round++) {
        WEFT_ZONE("depth 0");
        yield(index);
        WEFT_ZONE_VALUE(index);
        WEFT_BEGIN_DYNAMIC("depth 1");
        EMIT("depth 2", leaves);
        yield(index);
        WEFT_ZONE_TEXT("fiber %d", index);
        WEFT_END();
    }
    fibers[index].is_done = 1;
    yield(index);
}

// Hands each fiber on to the next worker, so that every run is on another thread.
static void *work(void *number) {
    WEFT_ZONE("worker");
    long own = (long)number;
    static _Thread_local ucontext_t context;
    for (int index, done = 0; done < FIBERS;) {
        REQUIRE(read(pipes[own][0], &index, sizeof index) == sizeof index);
        if (!fibers[index].is_done) {
            char name[16];
            snprintf(name, sizeof name, "fiber %d", index);
            fibers[index].worker = &context;
            WEFT_FIBER_ENTER_DYNAMIC(name, &fibers[index]);
            swapcontext(&context, &fibers[index].context);
            WEFT_FIBER_LEAVE();
        }
        done += fibers[index].is_done;
        REQUIRE(write(pipes[(own + 1) % WORKERS][1], &index, sizeof index) == sizeof index);
    }
    return NULL;
}

static void migrate(char **arguments) {
    rounds = atol(arguments[0]);
    leaves = atol(arguments[1]);
    for (int i = 0; i < WORKERS; i++)
        REQUIRE(pipe(pipes[i]) == 0);
    for (int i = 0; i < FIBERS; i++) {
        getcontext(&fibers[i].context);
        fibers[i].context.uc_stack =
            (stack_t){.ss_sp = fibers[i].stack, .ss_size = sizeof fibers[i].stack};
        makecontext(&fibers[i].context, (void (*)(void))nest, 1, i);
        REQUIRE(write(pipes[0][1], &i, sizeof i) == sizeof i);
    }
    pthread_t workers[WORKERS];
    for (long i = 0; i < WORKERS; i++)
        workers[i] = start_thread(work, (void *)i);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

static void nested(UNUSED char **arguments) {
    WEFT_FIBER_LEAVE();
    WEFT_FIBER_ENTER("outer", 1);
    WEFT_BEGIN("in outer");
    WEFT_FIBER_ENTER("inner", 2);
    WEFT_BEGIN("in inner");
    WEFT_FIBER_SWITCH("other", 3);
    WEFT_BEGIN("cut short");
    WEFT_FIBER_END(3);
    WEFT_FIBER_LEAVE();
    WEFT_END();
    WEFT_FIBER_SWITCH("ignored name", 2);
    WEFT_END();
    WEFT_FIBER_LEAVE();
    EMIT("on the thread", 1);
    for (int id = 10; id < 1010; id++) {
        WEFT_FIBER_ENTER("brief", id);
        EMIT("in brief", 1);
        WEFT_FIBER_LEAVE();
        WEFT_FIBER_END(id);
    }
    WEFT_FIBER_ENTER("outer", 1);
    WEFT_BEGIN("killed");
    WEFT_SPAN_BEGIN("left open", 1);
    raise(SIGKILL);
}

static void *resume_and_burn(UNUSED void *unused) {
    static char block;
    WEFT_FIBER_ENTER("fiber", 1);
    struct timespec used;
    do {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_nsec < 100000000);
    WEFT_ALLOC("pool", &block, 1);
    usleep(30000);
    WEFT_END();
    WEFT_FIBER_LEAVE();
    return NULL;
}

static void charged(UNUSED char **arguments) {
    WEFT_FIBER_ENTER("fiber", 1);
    WEFT_BEGIN("moved");
    WEFT_FIBER_LEAVE();
    usleep(50000);
    pthread_join(start_thread(resume_and_burn, NULL), NULL);
}

static void *end_spans(UNUSED void *unused) {
    for (long id; read(pipes[0][0], &id, sizeof id) == sizeof id;) {
        WEFT_SPAN_TEXT("request", id, "answered %ld", id);
        WEFT_SPAN_END_DYNAMIC("request", id);
    }
    return NULL;
}

static void spans(UNUSED char **arguments) {
    REQUIRE(pipe(pipes[0]) == 0);
    pthread_t thread = start_thread(end_spans, NULL);
    WEFT_SPAN_BEGIN("all", 0);
    WEFT_SPAN_BEGIN("all", 0);
    for (long id = 0; id < 5000; id++) {
        WEFT_SPAN_BEGIN("request", id);
        WEFT_SPAN_TEXT("request", id, "asked");
        REQUIRE(write(pipes[0][1], &id, sizeof id) == sizeof id);
    }
    close(pipes[0][1]);
    pthread_join(thread, NULL);
    WEFT_SPAN_END("all", 0);
    WEFT_SPAN_END("never begun", 0);
    WEFT_SPAN_BEGIN("wide", UINT64_MAX);
    WEFT_SPAN_END("wide", UINT64_MAX);
}

static void flows(UNUSED char **arguments) {
    REQUIRE(pipe(pipes[0]) == 0 && pipe(pipes[1]) == 0);
    pid_t server = fork();
    for (int i = 0; i < 100; i++) {
        char id = (char)(i % 2);
        if (!server) {
            REQUIRE(read(pipes[0][0], &id, 1) == 1);
            WEFT_FIBER_ENTER("handler", 1);
            WEFT_BEGIN("serve");
            WEFT_FLOW_STEP_DYNAMIC("call", id);
            WEFT_END();
            WEFT_FIBER_LEAVE();
            REQUIRE(write(pipes[1][1], &id, 1) == 1);
            continue;
        }
        WEFT_ZONE("ask");
        WEFT_FLOW_BEGIN("call", id);
        REQUIRE(write(pipes[0][1], &id, 1) == 1 && read(pipes[1][0], &id, 1) == 1);
        WEFT_FLOW_END("call", id);
    }
    if (server) {
        WEFT_FLOW_BEGIN("lost", 0);
        wait_for(server);
    }
}

// Enough to fill several runs of a block, so that some zones are renamed after theirs is written.
static void renamed(UNUSED char **arguments) {
    WEFT_ZONE("outer");
    for (int i = 0; i < 150000; i++) {
        WEFT_ZONE("old");
        EMIT("child", i % 5);
        WEFT_ZONE_NAME("new %d", i % 300);
        WEFT_ZONE_VALUE(i % 300);
    }
    WEFT_ZONE_NAME("%.*s", 3, "topmost");
    for (int i = 0; i < 3; i++) {
        WEFT_FRAME_BEGIN("audio");
        WEFT_MESSAGE("inside");
        WEFT_FRAME_END("audio");
        WEFT_MESSAGE("between");
    }
}

SCENARIOS(SCENARIO(migrate), SCENARIO(nested), SCENARIO(charged), SCENARIO(spans), SCENARIO(flows),
          SCENARIO(renamed))
