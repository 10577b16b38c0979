// The registers of a thread that ptrace has stopped.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

static inline uint64_t arch_stopped_stack_start(const struct user_regs_struct *registers) {
    enum { RED_ZONE_BYTES = 128 }; // libc's system calls keep nothing there
    return registers->rsp - ((int64_t)registers->orig_rax < 0 ? RED_ZONE_BYTES : 0);
}

// Where no system call is under way, the vector registers may hold the only copy of a pointer.
static inline bool arch_stopped_in_call(const struct user_regs_struct *registers) {
    return (int64_t)registers->orig_rax >= 0;
}

// 0 if it has to be read from ARCH_THREAD_POINTER_NOTE.
static inline uint64_t arch_stopped_thread_pointer(const struct user_regs_struct *registers) {
    return registers->fs_base;
}

enum { ARCH_THREAD_POINTER_NOTE = 0 };

// Of a system call.
enum { ARCH_RESULT_REPLACES_ARGUMENT = false };
