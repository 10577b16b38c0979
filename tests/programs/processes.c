// Processes that start in every way.
#include "marks.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>

static char self[4096];
static int is_stopping;

static void leaf(char **name_and_status) {
    for (int i = 0; i < 1000; i++) {
        WEFT_ZONE_DYNAMIC(name_and_status[0]);
    }
    printf("%s\n", name_and_status[0]);
    exit(name_and_status[1] ? atoi(name_and_status[1]) : 0);
}

static void *emit_in_background(void *count) {
    for (; !__atomic_load_n(&is_stopping, __ATOMIC_RELAXED); ++*(long *)count) {
        EMIT("background", 1);
        if (*(long *)count % 256 == 0)
            sched_yield();
    }
    return NULL;
}

static void find_self(void) {
    REQUIRE(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
}

static pid_t fork_inside_a_zone(void) {
    WEFT_ZONE("around fork");
    return fork();
}

static void *exec_leaf(void *unused) {
    WEFT_BEGIN("execs");
    execl(self, self, "leaf", "after exec", "16", NULL);
    return unused;
}

static void start_by_copying(void) {
    pid_t child = fork_inside_a_zone();
    if (!child) {
        EMIT("forked", 1000);
        _exit(11);
    }
    wait_for(child);
    if (!(child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))) {
        EMIT("raw clone", 1000);
        _exit(12);
    }
    wait_for(child);
    if (!(child = fork())) {
        WEFT_BEGIN("leader");
        start_thread(exec_leaf, NULL);
        pause();
    }
    wait_for(child);
}

static void start_by_exec(void) {
    // NOLINTNEXTLINE(clang-analyzer-unix.Vfork)
    pid_t child = vfork();
    if (!child) {
        execl(self, self, "leaf", "vforked", "13", NULL);
        _exit(1);
    }
    wait_for(child);
    char *argv[] = {self, "leaf", "spawned", "14", NULL};
    REQUIRE(posix_spawn(&child, self, NULL, NULL, argv, environ) == 0);
    wait_for(child);
    setenv("SELF", self, 1);
    REQUIRE(system("exec \"$SELF\" leaf system 15") == W_EXITCODE(15, 0));
}

static void every_way(UNUSED char **arguments) {
    find_self();
    EMIT("before", 1000);
    long count = 0;
    pthread_t thread = start_thread(emit_in_background, &count);
    start_by_copying();
    start_by_exec();
    __atomic_store_n(&is_stopping, 1, __ATOMIC_RELAXED);
    pthread_join(thread, NULL);
    WEFT_COUNTER("background", count);
}

static void *wait_in_zone(void *barrier) {
    WEFT_ZONE("waits");
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

// Becomes a shell that the runtime does not enter, some time after an exec that fails.
static void exec_untraced(UNUSED char **arguments) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    start_thread(wait_in_zone, &barrier);
    pthread_barrier_wait(&barrier);
    WEFT_ZONE("execs");
    execl("/", "/", NULL);
    meet_the_test();
    WEFT_MESSAGE("last");
    execle("/bin/sh", "sh", "-c", "echo replaced; read -r line", NULL, (char *[]){NULL});
}

// Writes a line to each of eight files, whose descriptors are the lowest there are.
static void daemonize(char **folder) {
    if (fork())
        _exit(0);
    setsid();
    if (fork())
        _exit(0);
    REQUIRE(chdir(*folder) == 0 && syscall(SYS_close_range, 0, ~0U, 0) == 0);
    for (char name[] = "file0"; name[4] < '8'; name[4]++)
        REQUIRE(open(name, O_WRONLY | O_CREAT, 0644) == name[4] - '0');
    usleep(600000);
    EMIT("daemon", 300000);
    for (int descriptor = 0; descriptor < 8; descriptor++)
        REQUIRE(write(descriptor, "mine\n", 5) == 5);
    _exit(5);
}

// Leaves a child that runs until its input ends.
static void abandon(UNUSED char **arguments) {
    if (fork())
        _exit(3);
    WEFT_BEGIN("orphan");
    meet_the_test();
    EMIT("unheard", 5000000);
    puts("orphan done");
}

static void *emit_in_namespace(void *unused) {
    EMIT("namespace thread", 10);
    return unused;
}

static void be_pid_1(int number) {
    REQUIRE(unshare(CLONE_NEWPID) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    pid_t child = fork();
    if (child)
        _exit(WEXITSTATUS(wait_for(child)));
    REQUIRE(getpid() == 1);
    WEFT_COUNTER("number", number);
    EMIT("pid 1", 100 * number);
    pthread_join(start_thread(emit_in_namespace, NULL), NULL);
    _exit(20 + number);
}

static void namespaces(UNUSED char **arguments) {
    for (int number = 1; number <= 3; number++)
        if (!fork())
            be_pid_1(number);
    for (int status; wait(&status) > 0;)
        REQUIRE(WEXITSTATUS(status) != 99);
}

static void drop_privileges(UNUSED char **arguments) {
    find_self();
    REQUIRE(setgroups(0, NULL) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
    pid_t child = fork();
    if (!child) {
        EMIT("forked worker", 1000);
        execl(self, self, "leaf", "execed worker", NULL);
    }
    REQUIRE(wait_for(child) == 0);
}

SCENARIOS(SCENARIO(leaf), SCENARIO(every_way), SCENARIO(exec_untraced), SCENARIO(daemonize),
          SCENARIO(abandon), SCENARIO(namespaces), SCENARIO(drop_privileges))
