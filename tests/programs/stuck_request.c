// A server with a thread for each connection. One request is stuck on a condition, deep in its
// work. The other connection, a background thread and a thread for I/O have nothing to do.
#include <linux/aio_abi.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int requests[2];
static volatile int calls;

__attribute__((noinline)) static void descend(int depth) {
    if (depth) {
        descend(depth - 1);
    } else {
        pthread_mutex_lock(&mutex);
        while (pthread_cond_wait(&never, &mutex) == 0) {
        }
    }
    calls++;
}

__attribute__((noinline)) static void update_row(void) {
    descend(10);
    calls++;
}

__attribute__((noinline)) static bool await_request(int timeout_ms) {
    return poll(&(struct pollfd){.fd = requests[0], .events = POLLIN}, 1, timeout_ms) > 0;
}

static void serve_connection(void) {
    char request;
    for (;;)
        if (await_request(30) && read(requests[0], &request, 1) == 1)
            update_row();
}

static void await_chores(void) {
    descend(10);
    calls += 2;
}

static void await_completions(void) {
    aio_context_t context = 0;
    struct io_event event;
    if (syscall(SYS_io_setup, 1, &context) == 0)
        syscall(SYS_io_getevents, context, 1, 1, &event, NULL);
    calls++;
}

static void *run_role(void *role) {
    (*(void (**)(void))role)();
    calls++;
    return NULL;
}

int main(void) {
    static void (*roles[])(void) = {serve_connection, await_chores, await_completions};
    pthread_t thread;
    if (pipe(requests) != 0 || write(requests[1], "?", 1) != 1)
        return 1;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, run_role, (void *)&roles[i]);
    usleep(30000);
    pthread_create(&thread, NULL, run_role, (void *)&roles[0]);
    for (int i = 0; i < 10; i++)
        await_request(40);
    return 0;
}
