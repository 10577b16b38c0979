// deny_syscall perf_event_open|fsopen|newer ERRNO COMMAND...: runs the command as a container
// might. The newer calls are all that Linux 4.18 lacks.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 4)
        return 2;
    enum { FIRST_NEWER = 424, FSOPEN = 430, CLONE3 = 435 };
    unsigned denied = *argv[1] == 'n'   ? FIRST_NEWER
                      : *argv[1] == 'f' ? FSOPEN
                                        : SYS_perf_event_open;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        // libc itself falls back from clone3 only if that is missing.
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, denied == FIRST_NEWER ? CLONE3 : ~0U, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_JUMP(BPF_JMP | (denied == FIRST_NEWER ? BPF_JGE : BPF_JEQ) | BPF_K, denied, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | atoi(argv[2])),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        return 2;
    execvp(argv[3], argv + 3);
    return 127;
}
