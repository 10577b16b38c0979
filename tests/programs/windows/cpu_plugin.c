// A DLL whose one function, named by -DWORK, spends CPU time.
#include "burn.h"

#ifndef WORK
#define WORK work
#endif

NOINLINE static void WORK(void) {
    burn_ms(100);
}

__declspec(dllexport) void run(void) {
    WORK();
    KEEP_FRAME();
}
