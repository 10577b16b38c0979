// Asks which functions libc has, as runtimes do that support several versions of it.
#include <dlfcn.h>
#include <stdio.h>

__attribute__((weak)) int weak_close_range(unsigned, unsigned, int) __asm__("close_range");

int main(void) {
    static const char *const names[] = {"close_range",
                                        "closefrom",
                                        "epoll_pwait2",
                                        "sem_clockwait",
                                        "pthread_cond_clockwait",
                                        "pthread_mutex_clocklock"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        printf("%s %d\n", names[i], dlsym(RTLD_DEFAULT, names[i]) != NULL);
    printf("%d\n", weak_close_range != NULL);
    return 0;
}
