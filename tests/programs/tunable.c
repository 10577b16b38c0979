// tunable FRAMES PERCENT EXTRA_CALLS EXTRA_BLOCKS: a frame loop whose costs the arguments set.
#include <stdlib.h>
#include <time.h>
#include <weft.h>

static long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline)) static void spin(long microseconds) {
    for (long end = now_us() + microseconds; now_us() < end;)
        continue;
}

__attribute__((noinline)) static void churn(long blocks) {
    for (long i = 0; i < blocks; i++) {
        void *volatile block = malloc(48);
        free(block);
    }
}

static void run_frame(long percent, long extra_calls, long extra_blocks) {
    WEFT_ZONE("frame");
    WEFT_BEGIN("update");
    spin(20 * percent);
    WEFT_END();
    for (long i = 0; i < 4 + extra_calls; i++) {
        WEFT_ZONE("draw");
        spin(250);
    }
    churn(100 + extra_blocks);
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    for (long frame = atol(argv[1]); frame > 0; frame--) {
        WEFT_FRAME("main");
        run_frame(atol(argv[2]), atol(argv[3]), atol(argv[4]));
    }
    WEFT_FRAME("main");
    return 0;
}
