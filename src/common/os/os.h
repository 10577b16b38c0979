// All that the runtime needs of an operating system. Each folder beside this file provides it.
//
// Unless it says otherwise, a function here allocates nothing, takes no lock, is no cancellation
// point and may run in a signal handler. Any may change os_last_error().
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Lets another process see that a thread is gone, however it went, with no help from that thread.
struct os_liveness_lock {
    uint64_t opaque[6];
};

// Ties the liveness lock to the calling thread for the rest of its life; it must stay mapped as
// long. Returns the thread's id as libc knows it. On Linux it makes no system call.
uint32_t os_liveness_lock_hold(struct os_liveness_lock *liveness_lock);
// Cuts one that the calling thread holds, ahead of its end. It need not stay mapped then.
void os_liveness_lock_cut(struct os_liveness_lock *liveness_lock);
// If true, all that the thread wrote is visible.
bool os_liveness_lock_is_cut(const struct os_liveness_lock *liveness_lock);

// For words in shared memory. The wait may end early.
void os_wait_while(uint32_t *word, uint32_t value, uint32_t timeout_us);
void os_wake_all(uint32_t *word);

// The clock that all times in a trace are measured against.
uint64_t os_clock_ns(void);
uint32_t os_process_id(void);
uint32_t os_parent_id(void);
uint32_t os_thread_id(void);
// The same as libc knows it, with no system call.
uint32_t os_known_thread_id(void);

struct os_range {
    uintptr_t start, end;
};

size_t os_page_bytes(void);
// Zeroed pages that cost nothing until touched, and are zero again in a forked child. Or NULL.
void *os_map_private(size_t bytes);
// The same, but a forked child gets a copy.
void *os_map_inherited(size_t bytes);
void os_unmap(void *memory, size_t bytes);
// The most that this process may map, or UINT64_MAX.
uint64_t os_address_space_limit(void);
// Moves a mapping onto another in one step, so that no access to `place` can fault.
bool os_move_over(void *memory, size_t bytes, void *place);
// Frees shared pages, which all processes then read as zero.
void os_discard(void *memory, size_t bytes);
// For rare work that needs much stack. Where the system OS_HAS_SIDE_STACKS, it runs on one of
// weft's own, and signals wait until it is done. That takes two system calls.
void os_run_aside(void (*work)(void *context), void *context);
// Whether a tool such as valgrind watches this process. Its reports can be held back for a thread,
// with 1, and let through again with -1.
bool os_has_memory_checker(void);
void os_hold_memory_checks(int change);
// Not for signal handlers.
void os_after_fork(void (*in_child)(void));

// What leads to a recorder. All zero leads to none.
struct os_invitation {
    uint64_t fields[8];
};

struct os_joined {
    void *memory;
    size_t bytes;
    uint64_t password;  // what the recorder's memory starts with
    uint32_t outer_pid; // the calling process, as the recorder knows it
};

// Maps the memory of that recorder, or with NULL the environment's, and keeps no descriptor.
bool os_join(const struct os_invitation *given, struct os_joined *joined);
// After joining: what the recorder calls this process, or 0 if that cannot be found out.
uint32_t os_outer_process_id(void);

// Whether the page at that address can be read. One system call.
bool os_is_readable(const void *address);

// An executable or a library, as it is loaded. Addresses in its file are `bias` less.
struct os_module {
    uint64_t start, end, bias;
    uint64_t entry_point; // or 0
    // The header of its unwinding tables, or 0, and the end of the memory around them.
    uint64_t frames_header, frames_start, frames_end;
    const char *name;
    const uint8_t *build_id;
    size_t build_id_bytes;
};

// With an older libc this takes the loader's lock.
bool os_find_module(uint64_t address, struct os_module *module);

enum { OS_PATH_BYTES = 4096, OS_BUILD_BYTES = 136 };

// What lets another process find the very same file.
struct os_module_file {
    char path[OS_PATH_BYTES];
    char build_id[OS_BUILD_BYTES]; // in hexadecimal, or ""
    char inode_and_time[40];       // likewise and with a colon between, if it has no build id
};

void os_describe_module(const struct os_module *module, struct os_module_file *file);

// Each copy of the runtime marks one object, which others can then find.
#define OS_MARKED_OBJECT weft_rendezvous
// The first marked object that is accepted, or NULL. Takes the loader's lock.
void *os_find_marked_object(bool (*accept)(void *object));
// That of the executable, whose thread-local data is at a fixed offset, or NULL. Takes it too.
void *os_marked_object_of_program(void);
// Keeps the library that this copy is part of from being unloaded. Takes it too.
void os_pin_this_copy(void);
// And this one is marked for a recorder that attaches.
#define OS_ATTACHMENT_OBJECT weft_attachment

// Defines a function that runs before the program's own constructors. Its arguments are only for
// os_command(), as not every system passes them.
#define OS_CONSTRUCTOR(name)                                                                       \
    __attribute__((constructor(101))) static void name(int argc, char **argv)
// Writes the program's arguments, each with its NUL, as far as there is room. Returns the bytes.
size_t os_command(char *command, size_t size, int argc, char **argv);
