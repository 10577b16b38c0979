// How a program finds its recorder, and how the two wake each other.
//
// One environment variable of hexadecimal fields names three objects, which only the recorder's
// user may open: the shared memory and two events.
#pragma once

#include "os/digits.h"

#include <stdint.h>
#include <windows.h>

#define INVITATION_VARIABLE "WEFT_RECORDER"

enum invitation_field {
    INVITATION_PID,
    INVITATION_NAME,
    INVITATION_BELL,     // the offset of the one word that the recorder waits on
    INVITATION_PASSWORD, // proves the recorder to the program
    INVITATION_FIELDS,
};

enum link_object { LINK_MEMORY = 'm', LINK_BELL = 'b', LINK_ROOM = 'r' };

struct link_name {
    char text[40];
};

static inline struct link_name link_name_of(const uint64_t *invitation, enum link_object object) {
    struct link_name name = {"Local\\weft-"};
    char *end = put_digits(name.text + sizeof "Local\\weft-" - 1, invitation[INVITATION_NAME], 16);
    end[0] = '-';
    end[1] = (char)object;
    return name;
}

// Windows cannot wait on an address across processes, so events stand in.
struct link {
    const void *bell_word;
    HANDLE bell, room; // for that word, and for all others
    HANDLE recorder;   // its process; NULL in the recorder itself
    uint32_t recorder_pid;
};

extern struct link os_link;

// What `struct os_liveness_lock` holds. No kernel marks it, so the recorder does, by a thread's
// handle.
struct thread_liveness_lock {
    uint32_t state; // enum liveness_lock_state; stored last
    uint32_t pid, tid;
    uint64_t created; // tells the thread from a later one with its id
};

enum liveness_lock_state { LIVENESS_LOCK_HELD = 1, LIVENESS_LOCK_CUT };

static inline uint64_t file_time_of(FILETIME time) {
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

// 0 if it is not known.
static inline uint64_t thread_creation_time(HANDLE thread) {
    FILETIME created, unused;
    return GetThreadTimes(thread, &created, &unused, &unused, &unused) ? file_time_of(created) : 0;
}
