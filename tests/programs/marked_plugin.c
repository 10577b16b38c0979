// A plugin with a zone. With STATIC_TLS_BYTES it is one that uses up static TLS instead.
#ifdef STATIC_TLS_BYTES
__thread __attribute__((tls_model("initial-exec"))) char filler[STATIC_TLS_BYTES];

char *touch(void) {
    return filler;
}
#else
#include <weft.h>

#ifndef NAME
#define NAME "plugin"
#endif

void run(void (*inside)(void)) {
    WEFT_ZONE(NAME);
    inside();
}
#endif
