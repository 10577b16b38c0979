// Makes a wait for CPython's global interpreter lock a lock wait.
//
// The GIL is a flag under a mutex. A thread that wants it waits on a condition variable, a few
// milliseconds at a time, until it finds the flag clear.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

// NULL until a thread has had to wait.
extern __attribute__((visibility("hidden"))) const void *gil_mutex;

// Around a wait on a condition variable, while the thread has the mutex. The first gives false if
// the wait is for something else.
bool gil_begin_wait(const void *condition, const void *mutex);
void gil_end_wait(void);
// Before `gil_mutex` is unlocked.
void gil_note_change(uint32_t tid);
void gil_forget(void);

static inline bool may_be_gil(const void *condition, const void *mutex) {
    return __builtin_expect((uintptr_t)mutex - (uintptr_t)condition == sizeof(pthread_cond_t), 0);
}
