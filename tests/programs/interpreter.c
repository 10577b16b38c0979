// interpreter SCRIPT: does what a random script says. See tests/e2e/test_random_programs.py.
//
//   b  begin      e  end        z  a burst of zones    m  message     s  a signal, which emits
//   y  yield      k  SIGKILL    x  _exit               (...)  a thread     [...]  a process
//
// Every name and message holds the place of its letter in the script.
#include "marks.h"

#include <sched.h>
#include <signal.h>

static const char *script;
static __thread const char *signalled_at;

static const char *name_at(const char *step, char *name) {
    sprintf(name, "%c%d", *step, (int)(step - script));
    return name;
}

static void emit_in_handler(UNUSED int number) {
    char name[16];
    WEFT_ZONE_DYNAMIC(name_at(signalled_at, name));
}

static const char *matching_bracket(const char *step) {
    for (int depth = 0;; step++)
        if (!(depth += (*step == '(' || *step == '[') - (*step == ')' || *step == ']')))
            return step;
}

static void *interpret(void *start);

struct offspring {
    pthread_t threads[64];
    pid_t processes[64];
    int thread_count, process_count;
};

static void join_threads(struct offspring *offspring) {
    while (offspring->thread_count)
        pthread_join(offspring->threads[--offspring->thread_count], NULL);
}

static void take_step(const char *step, struct offspring *offspring) {
    char name[16];
    if (*step == 'k' || *step == 'x')
        join_threads(offspring);
    switch (*step) {
    case 'b':
        WEFT_BEGIN_DYNAMIC(name_at(step, name));
        break;
    case 'e':
        WEFT_END();
        break;
    case 'z':
        EMIT("burst", (step - script) % 7 * 300);
        break;
    case 'm':
        WEFT_MESSAGE("%*s", (int)(step - script), name_at(step, name));
        break;
    case 's':
        signalled_at = step;
        raise(SIGUSR1);
        break;
    case 'k':
        raise(SIGKILL);
        break;
    case 'x':
        _exit(3);
    case '(':
        offspring->threads[offspring->thread_count++] = start_thread(interpret, (void *)(step + 1));
        break;
    case '[':
        if (!(offspring->processes[offspring->process_count++] = fork())) {
            interpret((void *)(step + 1));
            _exit(0);
        }
        break;
    default:
        sched_yield();
    }
}

static void *interpret(void *start) {
    char name[16];
    WEFT_THREAD_NAME(name_at((const char *)start - 1, name));
    struct offspring offspring = {0};
    for (const char *step = start; *step != ')' && *step != ']'; step = matching_bracket(step) + 1)
        take_step(step, &offspring);
    join_threads(&offspring);
    while (offspring.process_count)
        wait_for(offspring.processes[--offspring.process_count]);
    return NULL;
}

int main(UNUSED int argc, char **argv) {
    signal(SIGUSR1, emit_in_handler);
    script = argv[1];
    interpret(argv[1] + 1);
}
