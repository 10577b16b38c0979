// A job system on ucontext fibers. A job that has to wait yields, and goes on wherever a worker is
// free, so its zones begin on one thread and end on another.
//
//   weft record -- build/release/examples/jobs
//   weft report fibers trace.weft; weft report flows trace.weft
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <weft.h>

enum { WORKERS = 3, FRAMES = 40, JOBS_PER_FRAME = 8, STACK_BYTES = 64 << 10 };

struct job {
    ucontext_t context, *worker;
    struct job *next;
    unsigned long number, result;
    bool is_done;
    char stack[STACK_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct job jobs[JOBS_PER_FRAME], *first, *last;
static int unfinished;
static bool is_quitting;

static void schedule(struct job *job) {
    pthread_mutex_lock(&lock);
    job->next = NULL;
    *(first ? &last->next : &first) = job;
    last = job;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void yield(struct job *job) {
    swapcontext(&job->context, job->worker);
}

static void compute(struct job *job, unsigned long rounds) {
    for (unsigned long i = 0; i < rounds; i++)
        job->result = (job->result ^ job->result >> 29) * 6364136223846793005UL + i;
}

static void decode(struct job *job) {
    WEFT_FUNCTION();
    WEFT_FLOW_STEP("asset", job->number);
    for (int part = 0; part < 3; part++) {
        compute(job, 20000 + job->number % 5 * 10000);
        yield(job); // as if for more input
    }
}

static void load_asset(struct job *job) {
    WEFT_FUNCTION();
    WEFT_ZONE_VALUE(job->number);
    decode(job);
    WEFT_ZONE("upload");
    WEFT_FLOW_END("asset", job->number);
    compute(job, 30000);
}

static void run_job(int index) {
    load_asset(&jobs[index]);
    jobs[index].is_done = true;
    yield(&jobs[index]);
}

static struct job *next_job(void) {
    pthread_mutex_lock(&lock);
    while (!first && !is_quitting)
        pthread_cond_wait(&changed, &lock);
    struct job *job = first;
    first = job ? job->next : NULL;
    pthread_mutex_unlock(&lock);
    return job;
}

static void finish(struct job *job) {
    WEFT_FIBER_END(job);
    WEFT_SPAN_END("job", job->number);
    pthread_mutex_lock(&lock);
    unfinished--;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void *work(void *unused) {
    WEFT_THREAD_NAME("worker");
    ucontext_t own;
    for (struct job *job; (job = next_job());) {
        job->worker = &own;
        WEFT_FIBER_ENTER("job", job);
        swapcontext(&own, &job->context);
        WEFT_FIBER_LEAVE();
        if (job->is_done)
            finish(job);
        else
            schedule(job);
    }
    return unused;
}

static void submit(int index, unsigned long number) {
    WEFT_FUNCTION();
    struct job *job = &jobs[index];
    job->number = number;
    job->is_done = false;
    getcontext(&job->context);
    job->context.uc_stack = (stack_t){.ss_sp = job->stack, .ss_size = sizeof job->stack};
    makecontext(&job->context, (void (*)(void))run_job, 1, index);
    WEFT_SPAN_BEGIN("job", number);
    WEFT_FLOW_BEGIN("asset", number);
    schedule(job);
}

static void run_frame(unsigned long frame) {
    unfinished = JOBS_PER_FRAME;
    for (int i = 0; i < JOBS_PER_FRAME; i++)
        submit(i, frame * JOBS_PER_FRAME + (unsigned long)i);
    WEFT_ZONE("wait for jobs");
    pthread_mutex_lock(&lock);
    while (unfinished)
        pthread_cond_wait(&changed, &lock);
    is_quitting = frame + 1 == FRAMES;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

int main(void) {
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, NULL) != 0)
            return EXIT_FAILURE;
    WEFT_FRAME("main");
    for (unsigned long frame = 0; frame < FRAMES; frame++) {
        run_frame(frame);
        WEFT_FRAME("main");
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    printf("%d jobs, result %lx\n", FRAMES * JOBS_PER_FRAME, jobs[0].result);
}
