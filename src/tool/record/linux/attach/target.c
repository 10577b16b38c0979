#include "record/linux/attach/target.h"

#include "record/linux/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

static int open_entry(uint32_t pid, const char *name, int flags) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

int target_open_memory(uint32_t pid) {
    return open_entry(pid, "mem", O_RDWR);
}

static bool is_restricted_by_yama(void) {
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    bool is_restricted = file && fgetc(file) != '0';
    if (file)
        fclose(file);
    return is_restricted;
}

static bool explain_refusal(uint32_t pid, struct error *error) {
    if (errno == ESRCH || errno == ENOENT)
        return error_set(error, "process %u has ended, or its first thread has", pid);
    if (errno != EACCES && errno != EPERM)
        return error_set_errno(error, "cannot open the memory of process %u", pid);
    return error_set(error, "you may not debug process %u, so you cannot attach to it: %s", pid,
                     is_restricted_by_yama()
                         ? "use sudo, since kernel.yama.ptrace_scope allows it only for children"
                         : "run weft as its user, or with sudo");
}

bool target_check(uint32_t pid, struct error *error) {
    uint32_t process = procfs_process_of(pid);
    if (process && process != pid)
        return error_set(error, "%u is a thread: attach to its process, %u", pid, process);
    if (pid == (uint32_t)getpid())
        return error_set(error, "%u is weft itself", pid);
    if (kill((pid_t)pid, 0) != 0 && errno == ESRCH)
        return error_set(error, "there is no process %u", pid);
    int memory = target_open_memory(pid);
    if (memory < 0)
        return explain_refusal(pid, error);
    close(memory);
    char *command = task_command(pid);
    bool has_command = command;
    free(command);
    return has_command || error_set(error, "process %u has ended, or is part of the kernel", pid);
}

int target_claim(uint32_t pid) {
    int claim = target_open_memory(pid);
    if (claim < 0 || flock(claim, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return claim;
    close(claim);
    errno = EWOULDBLOCK;
    return -1;
}

bool target_has_own_filter(uint32_t pid) {
    uint32_t self = (uint32_t)getpid(), own = procfs_seccomp_filters((struct task_id){self, self});
    struct tids tids = procfs_threads(pid);
    bool has_more = false;
    ARRAY_EACH (tid, &tids)
        has_more |= procfs_seccomp_filters((struct task_id){pid, *tid}) > own;
    ARRAY_FREE(&tids);
    return has_more;
}

// Entering its own first shows that the way back is open.
int target_enter_network(uint32_t pid) {
    int own = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    int other = open_entry(pid, "ns/net", O_RDONLY);
    if (own >= 0 && other >= 0 && setns(own, CLONE_NEWNET) == 0)
        setns(other, CLONE_NEWNET);
    if (other >= 0)
        close(other);
    return own;
}

void target_leave_network(int own) {
    if (own < 0)
        return;
    setns(own, CLONE_NEWNET);
    close(own);
}
