// Programs that emit more than the recorder takes.
#include "marks.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Each zone's name says how deep it is.
static void emit_trees(long count) {
    for (long i = 0; i < count; i++) {
        WEFT_ZONE("depth 0");
        for (int branch = 0; branch < 3; branch++) {
            WEFT_ZONE("depth 1");
            WEFT_ZONE_VALUE(1);
            EMIT("depth 2", 2);
        }
        WEFT_MESSAGE("tree %ld", i);
    }
}

static void trees(char **count) {
    emit_trees(atol(*count));
}

static void trees_in_two_halves(char **count) {
    EMIT("early", 1000);
    WEFT_BEGIN("across the pause");
    meet_the_test();
    WEFT_END();
    emit_trees(atol(*count));
    meet_the_test();
    EMIT("late", 10);
    puts("done");
}

static void dies_in_a_gap(UNUSED char **arguments) {
    WEFT_BEGIN("stays open");
    WEFT_BEGIN("ends in the gap");
    meet_the_test();
    EMIT("flood", 100000);
    WEFT_END();
    WEFT_BEGIN("flood");
    puts("dying");
    fflush(stdout);
    raise(SIGKILL);
}

#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

static void confined(char **count) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(SYS_futex),
        ALLOW(SYS_write),
        ALLOW(SYS_exit_group),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    emit_trees(atol(*count));
    _exit(write(STDOUT_FILENO, "done\n", 5) != 5);
}

static volatile sig_atomic_t interruptions;

static void count_interruption(UNUSED int number) {
    interruptions++;
}

static void until_interrupted(UNUSED char **arguments) {
    signal(SIGINT, count_interruption);
    signal(SIGTERM, count_interruption);
    WEFT_ZONE("running");
    puts("ready");
    fflush(stdout);
    while (!interruptions)
        usleep(1000);
    usleep(100000);
    EMIT("cleanup", 1);
    printf("interrupted %d times\n", interruptions);
}

SCENARIOS(SCENARIO(trees), SCENARIO(trees_in_two_halves), SCENARIO(dies_in_a_gap),
          SCENARIO(confined), SCENARIO(until_interrupted))
