// Programs that misuse the marks, or worse.
#include "marks.h"

#include <sys/syscall.h>
#include <time.h>

static void unbalanced(UNUSED char **arguments) {
    WEFT_END();
    WEFT_END();
    WEFT_ZONE_VALUE(1);
    {
        WEFT_ZONE("scope");
        WEFT_BEGIN("never ended");
    }
    EMIT("afterwards", 1);
    for (int i = 0; i < 70000; i++)
        WEFT_BEGIN("deep");
    for (int i = 0; i < 70000; i++)
        WEFT_END();
    EMIT("afterwards", 1);
}

static void texts(UNUSED char **arguments) {
    static char huge[(1 << 20) + 1];
    memset(huge, 'x', sizeof huge - 1);
    EMIT("quote \" tab \t escape \033[31m bad \xff", 1);
    WEFT_ZONE("annotated");
    WEFT_ZONE_TEXT("%s", huge);
    WEFT_MESSAGE("<%s>", huge);
    for (int length = 0; length < 600; length++)
        WEFT_MESSAGE("%.*s", length, huge);
    WEFT_ZONE_DYNAMIC(getenv("no such variable"));
}

// More than the shared memory has room for.
static void many_sites(UNUSED char **arguments) {
    enum { SITES = 3000 };
    static char file[4000], names[SITES][16];
    static struct weft_site sites[SITES];
    memset(file, 'f', sizeof file - 1);
    for (int i = 0; i < SITES; i++) {
        snprintf(names[i], sizeof names[i], "site %d", i);
        sites[i] = (struct weft_site){.name = names[i], .file = file};
        weft_begin(&sites[i]);
        weft_end_scope(&sites[i]);
    }
}

static void overwrite_shared_memory(const char *with) {
    FILE *maps = fopen("/proc/self/maps", "r");
    unsigned long start = 0, end = 0;
    for (char line[512]; fgets(line, sizeof line, maps);)
        if (strstr(line, "memfd:weft"))
            sscanf(line, "%lx-%lx", &start, &end);
    fclose(maps);
    uint64_t random = (uint64_t)atol(with);
    for (uint64_t *word = (uint64_t *)start; word < (uint64_t *)end; word++) {
        random ^= random << 13, random ^= random >> 7, random ^= random << 17;
        *word = strcmp(with, "ones") == 0 ? ~UINT64_C(0) : random;
    }
}

static void scribble(char **with) {
    EMIT("before", 1000);
    usleep(300000);
    overwrite_shared_memory(*with);
    EMIT("meanwhile", 100000);
    usleep(300000);
    EMIT("afterwards", 1000);
    puts("done");
}

static long clock_offset_s;
static int is_clock_stopped;

// Stands in for libc's, which the runtime reads when it does not use the processor's clock.
int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    static __thread struct timespec last;
    *tp = last = is_clock_stopped ? last : *tp;
    tp->tv_sec += clock_offset_s;
    return result;
}

static void clock_steps(UNUSED char **arguments) {
    WEFT_ZONE("outer");
    WEFT_BEGIN("ends in the past");
    clock_offset_s = -2;
    WEFT_END();
    clock_offset_s = 60;
    EMIT("in the future", 1);
    clock_offset_s = 0;
    WEFT_ZONE("afterwards");
    usleep(20000);
}

static void step_at_a_zones_end(void) {
    WEFT_BEGIN("around");
    WEFT_FLOW_BEGIN("flow", 1);
    is_clock_stopped = 1;
    WEFT_END();
    is_clock_stopped = 0;
}

static void coarse_clock(UNUSED char **arguments) {
    step_at_a_zones_end();
    WEFT_FIBER_ENTER("fiber", 1);
    step_at_a_zones_end();
    WEFT_FIBER_LEAVE();
}

// Prints how long each zone took by the system's clock, from inside and from outside.
static void timed(UNUSED char **arguments) {
    for (int i = 0; i < 5; i++) {
        struct timespec at[4];
        clock_gettime(CLOCK_MONOTONIC_RAW, &at[0]);
        WEFT_BEGIN("sleep");
        clock_gettime(CLOCK_MONOTONIC_RAW, &at[1]);
        usleep(1000U << 2 * i);
        clock_gettime(CLOCK_MONOTONIC_RAW, &at[2]);
        WEFT_END();
        clock_gettime(CLOCK_MONOTONIC_RAW, &at[3]);
        for (int from = 1; from >= 0; from--)
            printf("%ld ", (at[3 - from].tv_sec - at[from].tv_sec) * 1000000000 +
                               at[3 - from].tv_nsec - at[from].tv_nsec);
        puts("");
    }
}

SCENARIOS(SCENARIO(unbalanced), SCENARIO(texts), SCENARIO(many_sites), SCENARIO(scribble),
          SCENARIO(clock_steps), SCENARIO(coarse_clock), SCENARIO(timed))
