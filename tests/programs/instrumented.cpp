// For -finstrument-functions. It has no header of C++, whose functions would be traced too.
#include "burn.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

namespace tree {

int walk(int depth) { // NOLINT: it recurses
    return depth ? walk(depth - 1) + walk(depth - 1) : 1;
}

} // namespace tree

extern "C" {

#ifdef OWN_HOOKS
__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *, void *) {
    puts("entered");
}

__attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *, void *) {}
#endif

static jmp_buf place;

void jump() {
    longjmp(place, 1);
}

void fail() {
    throw 1;
}

void survive() {
    try {
        fail();
    } catch (int) {
    }
    if (!setjmp(place))
        jump();
}

NOINLINE void slow() {
    void *volatile block = malloc(12345);
    free(block);
    burn_ms(60);
}

void *work(void *) {
    WEFT_ZONE("marked");
    printf("%d\n", tree::walk(3));
    return nullptr;
}
}

int main() {
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_join(thread, nullptr);
    survive();
    slow();
}
