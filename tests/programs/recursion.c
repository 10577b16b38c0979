// Zones, calls and spans that lie inside others of their name, and that a range can cut.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft.h>

static void walk(int depth) { // NOLINT: it recurses
    WEFT_ZONE("walk");
    if (depth)
        walk(depth - 1);
    else
        usleep(100000);
}

static void deep(void) {
    WEFT_SPAN_BEGIN("request", 1);
    walk(9);
    WEFT_SPAN_END("request", 1);
}

static void branch(int depth) { // NOLINT: it recurses
    WEFT_ZONE("branch");
    for (int i = 0; depth && i < 2; i++)
        branch(depth - 1);
}

// Enough for blocks with summaries. Two sites are named `outer`.
static void busy(void) {
    for (int i = 0; i < 3; i++)
        branch(15);
    WEFT_ZONE("outer");
    for (int i = 0; i < 100000; i++) {
        WEFT_ZONE("outer");
    }
}

static int sorts_left = 3;

static int compare(const void *first, const void *second) {
    int pair[] = {2, 1};
    usleep(10000);
    if (sorts_left-- > 0)
        qsort(pair, 2, sizeof *pair, compare);
    return *(const int *)first - *(const int *)second;
}

static void sorts(void) {
    compare(&sorts_left, &sorts_left);
}

static void fiber(void) {
    for (int run = 0; run < 2; run++) {
        WEFT_FIBER_ENTER("job", 1);
        usleep(10000);
        WEFT_FIBER_LEAVE();
        usleep(10000);
    }
}

// The counter moves the end of the trace on.
static void hang(void) {
    for (int depth = 0; depth < 10; depth++)
        WEFT_BEGIN("walk");
    for (;; usleep(10000))
        WEFT_COUNTER("alive", 1);
}

int main(int count, char **arguments) {
    const char *name = count > 1 ? arguments[1] : "";
    (!strcmp(name, "busy")    ? busy
     : !strcmp(name, "sorts") ? sorts
     : !strcmp(name, "fiber") ? fiber
     : !strcmp(name, "hang")  ? hang
                              : deep)();
}
