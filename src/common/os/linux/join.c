// System calls are made directly: libc's wrappers are cancellation points, and the program or a
// sanitizer may have put its own in their place.
#include "os/linux/invitation.h"
#include "os/linux/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_S = 5 };

static uint64_t invitation[INVITATION_FIELDS];

// Where the kernel put the count of arguments. The arguments and the environment follow it.
extern void *__libc_stack_end;

// libc sets `environ` in a constructor, and sanitizers allocate ahead of all constructors.
static char **environment(void) {
    if (environ)
        return environ;
    char **arguments = (char **)__libc_stack_end + 1;
    while (*arguments++) {
    }
    return arguments;
}

// Searches by hand, since bash and others define a getenv that does not work before their main().
static const char *find_invitation(void) {
    static const char prefix[] = INVITATION_VARIABLE "=";
    if (getauxval(AT_SECURE)) // setuid: whoever set the environment may not watch
        return NULL;
    for (char **entry = environment(); *entry; entry++)
        if (strncmp(*entry, prefix, sizeof prefix - 1) == 0)
            return *entry + sizeof prefix - 1;
    return NULL;
}

static char *put_text(char *out, const char *text) {
    while (*text)
        *out++ = *text++;
    return out;
}

static long open_through_proc(uint32_t *outer_pid) {
    char path[64] = {0}, self[16] = {0};
    char *end = put_digits(put_text(path, "/proc/"), invitation[INVITATION_PID], 10);
    put_digits(put_text(end, "/fd/"), invitation[INVITATION_DESCRIPTOR], 10);
    // Under another /proc this may be anything, even a device that minds being opened.
    struct stat status;
    if (syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode) ||
        status.st_ino != invitation[INVITATION_INODE] || status.st_nlink != 0 ||
        syscall(SYS_readlinkat, AT_FDCWD, "/proc/self", self, sizeof self - 1) <= 0)
        return -1;
    *outer_pid = (uint32_t)read_digits(&(const char *){self}, 10);
    return syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

static bool interrupted(long result) {
    return result < 0 && errno == EINTR;
}

static long ask_for_descriptor(long link, uint32_t *outer_pid) {
    struct timeval timeout = {.tv_sec = ANSWER_TIMEOUT_S};
    syscall(SYS_setsockopt, link, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    syscall(SYS_setsockopt, link, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    struct sockaddr_un address;
    socklen_t length = invitation_address(invitation, &address);
    while (interrupted(syscall(SYS_connect, link, &address, length))) {
    }
    const uint64_t *key = &invitation[INVITATION_KEY];
    if (syscall(SYS_sendto, link, key, sizeof *key, MSG_NOSIGNAL, NULL, 0) < 0)
        return -1;
    struct invitation_answer answer;
    invitation_answer_init(&answer);
    long received;
    while (interrupted(received = syscall(SYS_recvmsg, link, &answer.message, MSG_CMSG_CLOEXEC))) {
    }
    struct cmsghdr *attached = CMSG_FIRSTHDR(&answer.message);
    if (received <= 0 || !attached || attached->cmsg_type != SCM_RIGHTS)
        return -1;
    int descriptor;
    memcpy(&descriptor, CMSG_DATA(attached), sizeof descriptor);
    *outer_pid = answer.outer_pid;
    return descriptor;
}

static long open_through_socket(uint32_t *outer_pid) {
    long link = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (link < 0)
        return -1;
    long descriptor = ask_for_descriptor(link, outer_pid);
    syscall(SYS_close, link);
    return descriptor;
}

// The password is read with a system call, since a stranger's file could shrink under a mapping.
static bool map_if_genuine(long descriptor, struct os_joined *joined) {
    struct stat status;
    uint64_t password = 0;
    syscall(SYS_pread64, descriptor, &password, sizeof password, 0);
    if (password != joined->password ||
        syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH) != 0)
        return false;
    joined->bytes = (size_t)status.st_size;
    if (!(joined->memory = memory_map_unlocked(joined->bytes, descriptor)))
        return false;
    syscall(SYS_madvise, joined->memory, joined->bytes, MADV_DONTDUMP);
    return true;
}

static long open_memory(uint32_t *outer_pid) {
    long descriptor = open_through_proc(outer_pid);
    return descriptor >= 0 ? descriptor : open_through_socket(outer_pid);
}

static bool take_invitation(const struct os_invitation *given) {
    _Static_assert(sizeof invitation <= sizeof given->fields, "the fields fit");
    if (given) {
        memcpy(invitation, given->fields, sizeof invitation);
        return invitation[INVITATION_PID] != 0;
    }
    const char *text = find_invitation();
    return text && read_fields(text, invitation, INVITATION_FIELDS);
}

bool os_join(const struct os_invitation *given, struct os_joined *joined) {
    long descriptor = take_invitation(given) ? open_memory(&joined->outer_pid) : -1;
    if (descriptor < 0)
        return false;
    joined->password = invitation[INVITATION_PASSWORD];
    bool mapped = map_if_genuine(descriptor, joined);
    syscall(SYS_close, descriptor);
    return mapped;
}

uint32_t os_outer_process_id(void) {
    uint32_t outer_pid = 0;
    long descriptor = open_memory(&outer_pid);
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    return outer_pid;
}

// Only glibc passes the arguments to a constructor.
size_t os_command(char *command, size_t size, int argc, char **argv) {
#ifndef __GLIBC__
    argc = 0;
#endif
    size_t length = 0;
    for (int i = 0; i < argc && argv[i] && length < size; i++) {
        const char *next = argv[i];
        do
            command[length++] = *next;
        while (*next++ && length < size);
    }
    return length;
}
