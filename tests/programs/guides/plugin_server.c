// plugin_server PLUGIN: hands each line of its input to the plugin, and prints the answer.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!plugin)
        return 2;
    size_t (*handle)(const char *) = dlsym(plugin, "handle_request");
    for (char line[64]; fgets(line, sizeof line, stdin); fflush(stdout))
        printf("%zu\n", handle(line));
    return 0;
}
