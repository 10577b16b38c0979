#include "hooks/linux/waits/gil.h"

#include "hooks/services.h"

// In each version the flag lies this far ahead of the condition variable, which the mutex follows.
enum { FLAG_TO_CONDITION = 16 };

const void *gil_mutex;
// These are under that mutex.
static uint32_t waiters, holder;
static __thread __attribute__((tls_model("initial-exec"))) bool is_waiting;

static const int *flag(void) {
    return (const int *)((const char *)gil_mutex - sizeof(pthread_cond_t) - FLAG_TO_CONDITION);
}

bool gil_begin_wait(const void *condition, const void *mutex) {
    static struct weft_site site = {.name = "GIL"};
    // A second such pair follows, on which a thread waits only after another has used the first.
    if (gil_mutex ? mutex != gil_mutex : !weft_hook_is_in_python_runtime(condition))
        return false;
    __atomic_store_n(&gil_mutex, mutex, __ATOMIC_RELAXED);
    if (is_waiting)
        return true;
    is_waiting = true;
    waiters++;
    weft_hook_record(&(struct event){
        .kind = WIRE_LOCK_WAIT, .site = &site, .values = {0, (uintptr_t)flag(), holder}});
    return true;
}

void gil_end_wait(void) {
    if (*flag())
        return;
    is_waiting = false;
    waiters--;
    weft_hook_record(&(struct event){.kind = WIRE_LOCK_WAIT_END, .values = {true}});
}

void gil_note_change(uint32_t tid) {
    if (*flag())
        holder = tid;
    else if (waiters)
        weft_hook_record(
            &(struct event){.kind = WIRE_LOCK_RELEASE, .values = {0, (uintptr_t)flag()}});
}

void gil_forget(void) {
    waiters = holder = 0;
}
