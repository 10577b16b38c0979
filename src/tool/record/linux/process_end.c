#include "record/linux/process_end.h"

#include "os/linux/newer_system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int process_end_open(uint32_t pid) {
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

int process_end_open_entry(uint32_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/status", pid);
    int entry = open(path, O_RDONLY | O_CLOEXEC);
    if (entry < 0 && errno == ENOENT)
        errno = ESRCH;
    return entry;
}

// It also shows as a zombie while threads outlive its first.
bool process_end_shows_in_entry(int entry) {
    char text[4096] = "";
    return pread(entry, text, sizeof text - 1, 0) <= 0 ||
           (strstr(text, "\nState:\tZ") && strstr(text, "\nThreads:\t1\n"));
}
