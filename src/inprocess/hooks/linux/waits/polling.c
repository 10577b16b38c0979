// The calls that wait for one of several descriptors. The first that is ready is taken for what was
// awaited: epoll lists them in the order in which they became so.
#include "hooks/linux/waits/descriptors.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

extern any_function __poll_chk, __ppoll_chk;

static struct subject readiness(int descriptor, unsigned events) {
    return descriptor_subject(descriptor, events & POLLOUT && !(events & POLLIN) ? WIRE_AWAITS_ROOM
                                                                                 : WIRE_AWAITS);
}

static struct subject first_polled(struct call call) {
    const struct pollfd *polled = (const void *)call.a;
    for (size_t i = 0; i < call.b; i++)
        if (polled[i].revents)
            return readiness(polled[i].fd, (unsigned)polled[i].revents);
    return (struct subject){0};
}

// Its sets may be larger or smaller than an fd_set.
static struct subject first_selected(struct call call) {
    const uint8_t *readable = (const void *)call.b, *writable = (const void *)call.c;
    for (int descriptor = 0; descriptor < (int)call.a; descriptor++) {
        if (readable && readable[descriptor / 8] >> descriptor % 8 & 1)
            return readiness(descriptor, POLLIN);
        if (writable && writable[descriptor / 8] >> descriptor % 8 & 1)
            return readiness(descriptor, POLLOUT);
    }
    return (struct subject){0};
}

static struct subject first_event(struct call call) {
    const struct epoll_event *event = (const void *)call.b;
    return readiness(descriptor_of_event((int)call.a, event->data.u64), event->events);
}

static word await_any(struct call call, struct timeout timeout,
                      struct subject (*first_ready)(struct call call)) {
    if (timeout.unit == IN_MILLISECONDS && (int)timeout.argument == 0)
        return call_run(call);
    uint64_t before = timeout_before_call(timeout);
    blocking_begin((void *)call.function, (struct subject){0});
    word result = call_run(call);
    blocking_end(timeout_after_call(timeout, before, (int)result), 0,
                 (int)result > 0 ? first_ready(call) : signal_if_interrupted(result));
    return result;
}

#define POLLING(name, unit, argument, first_ready)                                                 \
    WRAP(name, await_any(call, TIMEOUT(unit, argument, RETURNS_0), first_ready))

POLLING(poll, IN_MILLISECONDS, c, first_polled)
POLLING(ppoll, IN_TIMESPEC, c, first_polled)
POLLING(__poll_chk, IN_MILLISECONDS, c, first_polled)
POLLING(__ppoll_chk, IN_TIMESPEC, c, first_polled)
POLLING(select, IN_TIMEVAL, e, first_selected)
POLLING(pselect, IN_TIMESPEC, e, first_selected)
POLLING(epoll_wait, IN_MILLISECONDS, d, first_event)
POLLING(epoll_pwait, IN_MILLISECONDS, d, first_event)
#if __GLIBC_PREREQ(2, 35)
POLLING(epoll_pwait2, IN_TIMESPEC, d, first_event)
#endif

static word control(struct call call) {
    word result = call_run(call);
    if ((int)result == 0 && (int)call.b != EPOLL_CTL_DEL)
        descriptor_watched((int)call.a, (int)call.c,
                           ((const struct epoll_event *)call.d)->data.u64);
    return result;
}

WRAP(epoll_ctl, control(call))
HOOK_SINCE(epoll_pwait2, 2.35)
