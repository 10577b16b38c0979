// What the tool needs of an operating system beyond C and POSIX threads. Each folder beside this
// file provides it. None of it is for the inside of a program.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Comes first in main(). From then on arguments and paths are UTF-8, and output is bytes.
void host_start(int *argc, char ***argv);

// The system's name and release, and the processor's.
void host_describe(char *text, size_t size);
// The machine's name, and what tells this boot from others, or "" for want of that.
struct host_identity {
    char name[256], boot_id[64];
};
struct host_identity host_identify(void);
uint32_t host_processors(void);
// Those that this process may use.
uint32_t host_own_processors(void);
uint64_t host_page_bytes(void);
bool host_random(void *bytes, size_t size);

// Whether arch_ticks() is steady, and the same on all processors.
bool host_trusts_ticks(void);
// Of os_clock_ns().
uint32_t host_clock_step_ns(void);

// Starts a named thread that leaves every signal to the main thread. Returns 0 or an error number.
int helper_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
// Lets the program go ahead of the calling thread.
void helper_thread_lower_priority(void);
// Puts the calling thread ahead of all ordinary ones, if this user may. It must then take no lock
// but those of helper_lock_init().
bool helper_thread_hurry(void);
// Whoever holds it runs at the priority of those that wait for it.
void helper_lock_init(pthread_mutex_t *lock);

// Whether both name one regular file.
bool host_is_same_file(const char *first, const char *second);
// Makes a limit on a file's size an error like a full disk.
void host_survive_file_limit(void);

struct host_terminal {
    uint32_t rows, columns; // 0 if unknown
};

// False unless standard output is a terminal. It then takes UTF-8 and colours.
bool host_output_terminal(struct host_terminal *terminal);
// False unless standard error is a terminal that a status line can share with the program.
bool host_free_terminal(struct host_terminal *terminal);
// Writes UTF-8 to standard error in one piece.
void host_write_error(const char *text, size_t length);
// In columns of a terminal, whatever the user's locale.
size_t host_character_width(uint32_t character);
// The same for all cases of a letter, whatever the user's locale.
uint32_t host_character_fold(uint32_t character);

// A shell stops its script only if the command died of the Ctrl-C, and not if it exited with 130.
void host_end_as_interrupted(void);
