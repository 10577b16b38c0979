// The calls that read, write, make and close descriptors. A pointer among the arguments is followed
// only after the call has accepted it.
#include "hooks/linux/waits/sockets.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

// What _FORTIFY_SOURCE calls instead. These go on inside libc, past the other hooks.
extern any_function __read_chk, __pread_chk, __pread64_chk, __recv_chk, __recvfrom_chk;

static uint64_t bytes_of(word result) {
    return (ssize_t)result > 0 ? result : 0;
}

static void begin_on(struct call call, word descriptor, enum wire_operation operation) {
    blocking_begin((void *)call.function, descriptor_subject((int)descriptor, operation));
}

static word transfer(struct call call, word descriptor, enum wire_operation operation) {
    begin_on(call, descriptor, operation);
    word result = call_run(call);
    blocking_end(0, operation == WIRE_SYNCS ? 0 : bytes_of(result), signal_if_interrupted(result));
    return result;
}

#define READING(name) WRAP(name, transfer(call, a, WIRE_READS))
#define RECEIVING(name, flags)                                                                     \
    WRAP(name, transfer(call, a, (flags)&MSG_PEEK ? WIRE_AWAITS : WIRE_READS))
#define WRITING(name) WRAP(name, transfer(call, a, WIRE_WRITES))

// clang-format off
READING(read) READING(readv) READING(pread) READING(pread64) READING(preadv) READING(preadv64)
READING(preadv2) READING(preadv64v2) WRITING(pwritev2) WRITING(pwritev64v2)
RECEIVING(recv, d) RECEIVING(recvfrom, d) RECEIVING(recvmsg, c)
READING(__read_chk) READING(__pread_chk) READING(__pread64_chk)
RECEIVING(__recv_chk, e) RECEIVING(__recvfrom_chk, e)
WRITING(write) WRITING(writev) WRITING(pwrite) WRITING(pwrite64) WRITING(pwritev) WRITING(pwritev64)
WRITING(send) WRITING(sendfile) WRITING(sendfile64)
WRAP(splice, transfer(call, c, WIRE_WRITES))
WRAP(copy_file_range, transfer(call, c, WIRE_WRITES))
WRAP(fsync, transfer(call, a, WIRE_SYNCS))
WRAP(fdatasync, transfer(call, a, WIRE_SYNCS))
WRAP(msync, call_blocking(call, subject_of(WIRE_ON_FILE, 0), UNTIMED))

    // clang-format on
    static word send_to(struct call call, bool has_header) {
    struct subject socket = descriptor_subject((int)call.a, WIRE_WRITES);
    blocking_begin((void *)call.function, socket);
    word result = call_run(call);
    struct msghdr to = {.msg_name = (void *)call.e, .msg_namelen = (socklen_t)call.f};
    if (has_header && bytes_of(result))
        to = *(const struct msghdr *)call.b;
    struct subject found = signal_if_interrupted(result);
    // A connected socket may accept an address that means nothing.
    if (bytes_of(result) && to.msg_name && (!socket.is.id || socket.is.kind != WIRE_ON_SOCKET))
        found.is = datagram_channel(to.msg_name, to.msg_namelen);
    blocking_end(0, bytes_of(result), found);
    return result;
}

WRAP(sendto, send_to(call, false))
WRAP(sendmsg, send_to(call, true))

// These two return 0 on success.
static word transfer_event(struct call call, enum wire_operation operation) {
    begin_on(call, call.a, operation);
    word result = call_run(call);
    blocking_end(0, (int)result ? 0 : sizeof(eventfd_t), signal_if_interrupted(result));
    return result;
}

// A child that is forked before its first use must know it by the same id.
static word describe_result(word result, struct origin origin) {
    if ((int)result >= 0)
        descriptor_made((int)result, origin);
    return result;
}

WRAP(eventfd_read, transfer_event(call, WIRE_READS))
WRAP(eventfd_write, transfer_event(call, WIRE_WRITES))
WRAP(eventfd, describe_result(call_run(call), (struct origin){0}))

static word accept_client(struct call call) {
    word result = call_blocking(call, descriptor_subject((int)call.a, WIRE_AWAITS), UNTIMED);
    return describe_result(result, (struct origin){.was_accepted = true});
}

static word connect_to_server(struct call call) {
    union wire_subject unknown = wire_subject_of(WIRE_ON_SOCKET, 0);
    blocking_begin((void *)call.function,
                   (struct subject){wire_subject_for(unknown, WIRE_WAKES), 0});
    word result = call_run(call);
    bool is_under_way = (int)result == 0 || errno == EINPROGRESS;
    struct origin origin = {.peer = (const void *)call.b, .peer_bytes = (socklen_t)call.c};
    blocking_end(0, is_under_way,
                 is_under_way ? descriptor_made((int)call.a, origin) : (struct subject){0});
    return result;
}

static word make_pair(struct call call) {
    word result = call_run(call);
    const int *pair = (const int *)call.d;
    for (int i = 0; i < 2 && (int)result == 0; i++)
        descriptor_made(pair[i], (struct origin){.partner_plus_1 = pair[!i] + 1});
    return result;
}

WRAP(accept, accept_client(call))
WRAP(accept4, accept_client(call))
WRAP(connect, connect_to_server(call))
WRAP(socketpair, make_pair(call))

static word open_file(struct call call, word path) {
    blocking_begin((void *)call.function, subject_of(WIRE_ON_FILE, 0));
    word result = call_run(call);
    struct subject found = {0};
    if ((int)result >= 0) {
        descriptors_forget((unsigned)result, (unsigned)result);
        found.name = name_announce((const char *)path, strlen((const char *)path), 0, 0);
    }
    blocking_end(0, 0, found);
    return result;
}

WRAP(open, open_file(call, a))
WRAP(open64, open_file(call, a))
WRAP(openat, open_file(call, b))
WRAP(openat64, open_file(call, b))

static struct subject lock_of_file(word descriptor) {
    struct subject file = descriptor_subject((int)descriptor, WIRE_AWAITS);
    file.is.kind = WIRE_ON_FILE_LOCK;
    return file;
}

static word lock_file(struct call call, bool unlocks) {
    if (!unlocks)
        return call_blocking(call, lock_of_file(call.a), UNTIMED);
    wake(lock_of_file(call.a).is, WIRE_RELEASES);
    return call_run(call);
}

static word control_file(struct call call) {
    int command = (int)call.b;
    bool waits = command == F_SETLKW || command == F_OFD_SETLKW;
    if (!waits && command != F_SETLK && command != F_OFD_SETLK)
        return call_run(call);
    const struct flock *lock = (const void *)call.c;
    if (weft_hook_is_readable(lock) && lock->l_type == F_UNLCK)
        wake(lock_of_file(call.a).is, WIRE_RELEASES);
    return waits ? call_blocking(call, lock_of_file(call.a), UNTIMED) : call_run(call);
}

WRAP(flock, lock_file(call, b &LOCK_UN))
WRAP(lockf, lock_file(call, (int)b == F_ULOCK))
WRAP(lockf64, lock_file(call, (int)b == F_ULOCK))
WRAP(fcntl, control_file(call))
WRAP(fcntl64, control_file(call))

// Another thread may be given the number before the call returns.
static word replace(struct call call, word first, word last) {
    descriptors_forget((unsigned)first, (unsigned)last);
    word result = call_run(call);
    descriptors_forget((unsigned)first, (unsigned)last);
    return result;
}

WRAP(shutdown, descriptor_closing((int)a), call_run(call))
WRAP(close, descriptor_closing((int)a), descriptors_forget((unsigned)a, (unsigned)a),
     call_run(call))
WRAP(dup2, replace(call, b, b))
WRAP(dup3, replace(call, b, b))
WRAP(freopen, replace(call, ((FILE *)c)->_fileno, ((FILE *)c)->_fileno))
WRAP(freopen64, replace(call, ((FILE *)c)->_fileno, ((FILE *)c)->_fileno))
WRAP(daemon, replace(call, STDIN_FILENO, STDERR_FILENO))
#if __GLIBC_PREREQ(2, 34)
WRAP(close_range, replace(call, a, b))
WRAP(closefrom, replace(call, a, UINT32_MAX))
#endif

HOOK_SINCE(close_range, 2.34)
HOOK_SINCE(closefrom, 2.34)
