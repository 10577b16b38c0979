// marked_host FILLER... -- PLUGIN...: loads what it can of the fillers, then has each plugin call
// the next, on two threads, and unloads them.
#include "marks.h"

#include <dlfcn.h>

static char **plugins;
static __thread int depth;

static void call_next(void) {
    if (!plugins[depth]) {
        EMIT("innermost", 1);
        return;
    }
    void *plugin = dlopen(plugins[depth++], RTLD_NOW);
    if (!plugin) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    ((void (*)(void (*)(void)))dlsym(plugin, "run"))(call_next);
    dlclose(plugin);
}

static void *call_all(void *unused) {
    WEFT_ZONE("host");
    call_next();
    return unused;
}

int main(UNUSED int argc, char **argv) {
    int refused = 0;
    for (argv++; strcmp(*argv, "--") != 0; argv++)
        refused += !dlopen(*argv, RTLD_NOW);
    plugins = argv + 1;
    call_all(NULL);
    pthread_join(start_thread(call_all, NULL), NULL);
    printf("static TLS is %s\n", refused ? "used up" : "not used up");
}
