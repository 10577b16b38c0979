// Reads and writes whose sizes are known, through descriptors whose numbers are used again and
// again.
#include <arpa/inet.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), abort()))

static char bytes[10000];

static void use_files(void) {
    int file = open("plain", O_CREAT | O_RDWR, 0600);
    for (int i = 0; i < 7; i++)
        CHECK(write(file, bytes, 1000) == 1000);
    CHECK(fsync(file) == 0 && pread(file, bytes, 500, 0) == 500 && close(file) == 0);
    FILE *stream = fopen("printed", "w");
    for (int i = 0; i < 3000; i++)
        fprintf(stream, "%9d\n", i);
    CHECK(freopen("reopened", "w", stream) && fputs("abc", stream) >= 0 && fclose(stream) == 0);
    stream = fopen("printed", "r");
    while (getc_unlocked(stream) != EOF) {
    }
    int other = open("duplicated", O_CREAT | O_WRONLY, 0600);
    CHECK(dup2(other, fileno(stream)) >= 0 && write(fileno(stream), bytes, 11) == 11);
    file = open("parent's", O_CREAT | O_WRONLY, 0600);
    if (vfork() == 0) // NOLINT: the child's descriptors are what is tested
        _exit(dup2(other, file) < 0 || write(file, bytes, 2) != 2); // NOLINT
    CHECK(wait(NULL) > 0 && write(file, bytes, 5) == 5);
}

static void use_socket(int family, const char *host) {
    struct sockaddr_in6 address = {.sin6_family = family};
    socklen_t size = sizeof address;
    inet_pton(family, host,
              family == AF_INET6 ? (void *)&address.sin6_addr
                                 : &((struct sockaddr_in *)&address)->sin_addr);
    int listener = socket(family, SOCK_STREAM, 0), client = socket(family, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, size) || listen(listener, 1))
        return;
    getsockname(listener, (void *)&address, &size);
    CHECK(connect(client, (void *)&address, size) == 0 && send(client, bytes, 300, 0) == 300);
    int served = accept(listener, NULL, NULL);
    CHECK(recv(served, bytes, 300, MSG_PEEK) > 0 && recv(served, bytes, 300, MSG_WAITALL) == 300);
    printf("%s %d\n", host, ntohs(address.sin6_port));
}

static void use_ring(void) {
    struct io_uring ring;
    struct io_uring_cqe *completion;
    if (io_uring_queue_init(2, &ring, 0) != 0)
        return;
    struct __kernel_timespec time = {0, 30000000};
    io_uring_prep_timeout(io_uring_get_sqe(&ring), &time, 0, 0);
    CHECK(io_uring_submit(&ring) == 1 && io_uring_wait_cqe(&ring, &completion) == 0);
    puts("ring 0");
}

// From then on it dies if anything asks what a descriptor is.
static void enter_sandbox(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsockname, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    int ends[2];
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[0], "x", 1) == 1);
}

int main(void) {
    use_files();
    use_socket(AF_INET, "127.0.0.1");
    use_socket(AF_INET6, "::1");
    use_ring();
    fflush(stdout);
    enter_sandbox();
}
