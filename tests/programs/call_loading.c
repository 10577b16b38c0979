// Libraries whose behaviour depends on who calls the loader. One source gives all parts:
// -DPLUGIN=N, -DOPENER, -DLAYER=N, and without these the program.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *open_by_name(const char *name);
int layered(void);

#if defined(PLUGIN)
__attribute__((constructor)) static void start(void) {
    getppid();
}

int plugin_work(void) {
    return PLUGIN + !getuid() * 0;
}
#elif defined(OPENER)
void *open_by_name(const char *name) {
    void *volatile handle = dlopen(name, RTLD_LAZY);
    return handle;
}
#elif defined(LAYER)
int layered(void) {
    int (*next)(void) = (int (*)(void))dlsym(RTLD_NEXT, "layered");
    return LAYER + (next ? 10 * next() : 0);
}
#else
static void use_plugin(const char *name) {
    void *plugin = open_by_name(name);
    if (!plugin) {
        puts(dlerror());
        return;
    }
    printf("%d\n", ((int (*)(void))dlsym(plugin, "plugin_work"))());
    if (!dlsym(plugin, "plugin_missing"))
        puts(dlerror());
    dlclose(plugin);
    printf("still loaded: %d\n", dlopen(name, RTLD_LAZY | RTLD_NOLOAD) != NULL);
}

static void *look_up_for_good(void *unused) {
    while (dlsym(RTLD_DEFAULT, "layered")) {
    }
    return unused;
}

static void fork_during_lookups(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, look_up_for_good, NULL);
    int status = 0;
    for (int i = 0; i < 50 && !status; i++) {
        if (!fork()) {
            alarm(10);
            _exit(!open_by_name("libplugin1.so"));
        }
        wait(&status);
    }
    printf("%d\n", status);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "fork") == 0) {
        fork_during_lookups();
        return 0;
    }
    for (int i = 1; i < argc; i++)
        use_plugin(argv[i]);
    printf("%d\n", layered());
}
#endif
