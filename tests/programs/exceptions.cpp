// For -finstrument-functions: exceptions that leave functions, some inlined and some recursive.
#include <unistd.h>
#include <weft.h>

#define NOINLINE __attribute__((noinline))
#define INLINE __attribute__((always_inline)) inline

static volatile bool fails = true;

NOINLINE void fail() {
    if (fails)
        throw 1;
}

INLINE void pass() {
    fail();
}

NOINLINE void rest() {
    usleep(1000);
}

INLINE void guard() {
    try {
        pass();
    } catch (int) {
    }
    rest();
}

NOINLINE void descend(int depth) { // NOLINT: it recurses
    if (!depth) {
        fail();
        return;
    }
    if (depth != 2) {
        descend(depth - 1);
        return;
    }
    try {
        descend(1);
    } catch (int) {
    }
    rest();
}

#ifdef WRAPPERS
NOINLINE void begin() {
    WEFT_BEGIN("wrapped");
}

NOINLINE void end() {
    WEFT_END();
}
#endif

int main() { // NOLINT(bugprone-exception-escape): each one is caught below
    for (int round = 0; round < 3; round++) {
        WEFT_BEGIN("round");
        try {
            pass();
        } catch (int) {
        }
        WEFT_ZONE_TEXT("mine");
#ifdef WRAPPERS
        begin();
        end();
#endif
        rest();
        WEFT_END();
    }
#ifndef NO_INLINED_HANDLER
    guard();
#endif
    descend(3);
    rest();
}
