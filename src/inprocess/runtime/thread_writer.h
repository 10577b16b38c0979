// The one word of thread-local storage: a pointer to the thread's writer.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct writer;

// Before the first use, and only when there is a recording. False if the system has no room.
bool thread_writer_claim(void);
// NULL if there is no memory for it.
struct writer **thread_writer(void);
// For os_thread_word(), or 0 unless that is the same in all threads. A copy `is_resident` if it is
// the executable's or was preloaded.
intptr_t thread_writer_offset(bool is_resident);
