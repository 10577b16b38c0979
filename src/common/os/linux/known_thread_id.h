#pragma once

#include <pthread.h>
#include <stdint.h>

// A live thread's id as libc knows it, with no system call, or 0. Linux builds a thread's CPU clock
// from its id, which libc offers in no other way.
static inline uint32_t known_thread_id(pthread_t thread) {
    clockid_t clock;
    return pthread_getcpuclockid(thread, &clock) == 0 ? (uint32_t) ~(clock >> 3) : 0;
}
