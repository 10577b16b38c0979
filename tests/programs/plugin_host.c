// plugin_host PLUGIN...: loads, runs and unloads each in turn.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *previous = NULL;
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        if (!plugin)
            return 1;
        void *run = dlsym(plugin, "run_plugin");
        ((void (*)(void))run)();
        dlclose(plugin);
        printf("%s, %s\n", run == previous ? "same address" : "new address",
               dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD) ? "still loaded" : "unloaded");
        previous = run;
    }
    return 0;
}
