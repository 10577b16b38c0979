// python_host LIBRARY CODE: loads Python only after a thread of its own exists, which then runs it.
#include "burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>

static sem_t is_loaded;
static void *library;

static void *engine_thread(void *code) {
    sem_wait(&is_loaded);
    ((void (*)(void))dlsym(library, "Py_Initialize"))();
    ((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(code);
    ((void (*)(void))dlsym(library, "Py_Finalize"))();
    KEEP_FRAME();
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    sem_init(&is_loaded, 0, 0);
    if (argc != 3 || pthread_create(&thread, NULL, engine_thread, argv[2]) != 0 ||
        !(library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL)))
        return 1;
    sem_post(&is_loaded);
    pthread_join(thread, NULL);
    dlclose(library);
    burn_ms(20);
    return 0;
}
