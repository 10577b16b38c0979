// Stands in for POSIX's. The engine has one thread, so no lock is ever contended.
#pragma once

#include <sys/types.h>

#define PTHREAD_ONCE_INIT 0
#define pthread_once(once, run) (*(once) ? (void)0 : (*(once) = 1, (run)()))

#define pthread_mutex_init(mutex, attributes) ((void)(mutex))
#define pthread_mutex_destroy(mutex) ((void)(mutex))
#define pthread_mutex_lock(mutex) ((void)(mutex))
#define pthread_mutex_unlock(mutex) ((void)(mutex))
#define pthread_join(thread, result) __builtin_trap()
#define pthread_cond_init(condition, attributes) ((void)(condition))
#define pthread_cond_destroy(condition) ((void)(condition))
#define pthread_cond_broadcast(condition) ((void)(condition))
#define pthread_cond_wait(condition, mutex) __builtin_trap()
