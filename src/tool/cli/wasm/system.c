// What the routes and the reports ask of a system, in a page that has no terminal and no files.
#include "base/files.h"
#include "base/numbers.h"
#include "os/host.h"
#include "os/os.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <wchar.h>
#include <wctype.h>

char *gnu_basename(const char *path) {
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}

uint64_t os_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)(now.tv_sec * NS_PER_S + now.tv_nsec);
}

uint32_t host_own_processors(void) {
    return 1;
}

int helper_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    (void)thread, (void)name, (void)run, (void)argument;
    return ENOSYS;
}

size_t host_character_width(uint32_t character) {
    int width = wcwidth((wchar_t)character);
    return width < 0 ? 1 : (size_t)width;
}

uint32_t host_character_fold(uint32_t character) {
    return (uint32_t)towlower(towupper((wint_t)character));
}

bool path_is_being_written(const char *path) {
    (void)path;
    return false;
}

FILE *file_read_as_stream(const char *path) {
    return fopen(path, "rb");
}

bool path_describe(const char *path, struct file_facts *facts) {
    struct stat status;
    *facts = (struct file_facts){.is_regular = stat(path, &status) == 0};
    facts->size = facts->is_regular ? (uint64_t)status.st_size : 0;
    return facts->is_regular;
}
