// Calls functions that glibc has in two forms, and prints what shows the difference.
// With -DFIRST='"GLIBC_x"' it asks for that version. Linked with -nostdlib, it asks for none.
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef FIRST
#define OLD(name) __asm__(".symver " #name ", " #name "@" FIRST)
OLD(pthread_cond_init);
OLD(pthread_cond_signal);
OLD(pthread_cond_wait);
OLD(pthread_cond_timedwait);
OLD(pthread_cond_destroy);
OLD(posix_spawn);
OLD(posix_spawnp);
#endif

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition;
static int is_told;

static void *tell(void *unused) {
    pthread_mutex_lock(&mutex);
    is_told = 1;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void await_notice(const struct timespec *deadline) {
    pthread_t teller;
    pthread_mutex_lock(&mutex);
    is_told = 0;
    pthread_create(&teller, NULL, tell, NULL);
    usleep(20000);
    int failure = 0;
    while (!is_told && !failure)
        failure = deadline ? pthread_cond_timedwait(&condition, &mutex, deadline)
                           : pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    pthread_join(teller, NULL);
    printf("waited: %d\n", failure);
}

// Only the first form gives a script without "#!" to the shell.
static void spawn_script(int searches, char *script) {
    pid_t child;
    int status = 0;
    char *arguments[] = {script, NULL};
    int failure = searches ? posix_spawnp(&child, script, NULL, NULL, arguments, environ)
                           : posix_spawn(&child, script, NULL, NULL, arguments, environ);
    if (!failure)
        waitpid(child, &status, 0);
    printf("spawned: %d\n", failure == ENOEXEC ? -1 : WEXITSTATUS(status));
}

int main(int argc, char **argv) {
    alarm(30);
    pthread_cond_init(&condition, NULL);
    await_notice(NULL);
    await_notice(&(struct timespec){.tv_sec = time(NULL) + 60});
    pthread_cond_destroy(&condition);
    spawn_script(0, argv[argc - 1]);
    spawn_script(1, argv[argc - 1]);
    return 0;
}
