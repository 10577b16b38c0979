// Thread names. The kernel reports them too, but only to a recorder that samples.
#include "hooks/linux/next.h"
#include "os/linux/known_thread_id.h"
#include "runtime/front.h"

#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/prctl.h>

enum { SYSTEM_NAME_BYTES = 15 };

DECLARE_NEXT(pthread_setname_np)
DECLARE_NEXT(prctl)

static void report(uint32_t tid, const char *name) {
    front_record(&(struct event){.kind = WIRE_SYSTEM_NAME,
                                 .values = {tid},
                                 .text = name,
                                 .length = strnlen(name, SYSTEM_NAME_BYTES)});
}

HOOK int pthread_setname_np(pthread_t target_thread, const char *name) {
    uint32_t tid = known_thread_id(target_thread);
    int failure = next_pthread_setname_np()(target_thread, name);
    if (!failure && pthread_equal(target_thread, pthread_self()))
        report(0, name);
    else if (!failure && tid)
        report(tid, name);
    return failure;
}

HOOK int prctl(int option, ...) {
    unsigned long values[4];
    va_list arguments;
    va_start(arguments, option);
    for (int i = 0; i < 4; i++)
        values[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    int result = next_prctl()(option, values[0], values[1], values[2], values[3]);
    if (option == PR_SET_NAME && result == 0)
        report(0, (const char *)values[0]);
    return result;
}
