#include "record/linux/attach/target.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "record/linux/procfs.h"
#include "record/tasks/command.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_entry(const struct target *target, const char *name, int flags) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/%s", target->pid, name);
    return open(path, flags | O_CLOEXEC);
}

int target_open_memory(const struct target *target) {
    return open_entry(target, "mem", O_RDWR);
}

static char *read_command(const struct target *target) {
    enum { MOST_BYTES = 4096 };
    char arguments[MOST_BYTES + 2] = "";
    int descriptor = open_entry(target, "cmdline", O_RDONLY);
    ssize_t length = descriptor >= 0 ? read(descriptor, arguments, MOST_BYTES) : 0;
    if (descriptor >= 0)
        close(descriptor);
    return length > 0 ? command_of_bytes(arguments, (size_t)length) : NULL;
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

bool target_open(struct target *target, uint32_t pid, struct error *error) {
    *target = (struct target){.pid = pid, .pidfd = -1, .claim = -1};
    uint32_t process = procfs_process_of(pid);
    if (process && process != pid)
        return error_set(error, "%u is a thread: attach to its process, %u", pid, process);
    if (pid == (uint32_t)getpid())
        return error_set(error, "%u is weft itself", pid);
    if ((target->pidfd = (int)syscall(SYS_pidfd_open, pid, 0)) < 0)
        return errno == ESRCH ? error_set(error, "there is no process %u", pid)
                              : error_set_errno(error, "cannot watch process %u", pid);
    if ((target->claim = target_open_memory(target)) < 0)
        return explain_refusal(pid, error);
    return (target->command = read_command(target)) ||
           error_set(error, "process %u has ended, or is part of the kernel", pid);
}

void target_close(struct target *target) {
    if (target->pid && target->pidfd >= 0)
        close(target->pidfd);
    if (target->pid && target->claim >= 0)
        close(target->claim);
    free(target->command);
    *target = (struct target){0};
}

bool target_claim(const struct target *target) {
    return flock(target->claim, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool target_has_own_filter(const struct target *target) {
    uint32_t self = (uint32_t)getpid(), own = procfs_seccomp_filters((struct task_id){self, self});
    struct tids tids = procfs_threads(target->pid);
    bool has_more = false;
    ARRAY_EACH (tid, &tids)
        has_more |= procfs_seccomp_filters((struct task_id){target->pid, *tid}) > own;
    ARRAY_FREE(&tids);
    return has_more;
}

// Entering its own first shows that the way back is open.
int target_enter_network(const struct target *target) {
    int own = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    int other = open_entry(target, "ns/net", O_RDONLY);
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
