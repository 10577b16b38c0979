// A program or a plugin, whose one function gets its name and milliseconds from the command line.
// As a program it first says that it runs and waits for its input to end.
#include "burn.h"

#include <stdio.h>

#ifndef WORK
#define WORK work
#endif
#ifndef MS
#define MS 60
#endif

NOINLINE static void WORK(void) {
    burn_ms(MS);
}

void run_plugin(void);

void run_plugin(void) {
    WORK();
    KEEP_FRAME();
}

int main(void) {
    puts("running");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    run_plugin();
    return 0;
}
