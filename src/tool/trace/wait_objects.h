// The ids of what threads wait for. A wait and the wake that ends it have the same, in any process.
// They are part of the file format.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum object_class {
    OBJECT_MEMORY, // a futex, or anything that libc builds of one
    OBJECT_DATA,   // in a pipe, at the receiving end of a socket, or a file's lock
    OBJECT_ROOM,   // there
    OBJECT_END,    // of the thread or process with that id
    OBJECT_SIGNAL, // to the process
    OBJECT_START,  // of a thread or a child, by the process
};

enum { OBJECT_CLASS_SHIFT = 60, OBJECT_ADDRESS_BITS = 48, OBJECT_PIDS = 4093 };

static inline uint64_t object_of(enum object_class class, uint64_t id) {
    return id ? (uint64_t) class << OBJECT_CLASS_SHIFT | id : 0;
}

static inline enum object_class object_class(uint64_t object) {
    return (enum object_class)(object >> OBJECT_CLASS_SHIFT);
}

static inline uint64_t object_id(uint64_t object) {
    return object % (UINT64_C(1) << OBJECT_CLASS_SHIFT);
}

// `pid` is 0 for memory that processes share, which is taken to have one address in all of them.
static inline uint64_t object_in_memory(uint32_t pid, uint64_t address) {
    return (uint64_t)(pid ? pid % OBJECT_PIDS + 1 : 0) << OBJECT_ADDRESS_BITS |
           address % (UINT64_C(1) << OBJECT_ADDRESS_BITS);
}

static inline uint64_t object_address(uint64_t object) {
    return object % (UINT64_C(1) << OBJECT_ADDRESS_BITS);
}

static inline uint64_t object_of_room(uint64_t channel) {
    return object_of(OBJECT_ROOM, object_id(channel));
}

// Whether another host means the same by a socket's channel: only by a connection that leaves the
// machine. `name` is the socket's. A Unix socket's id is its inode.
static inline bool object_crosses_hosts(uint64_t object, const char *name) {
    return object_id(object) > UINT32_MAX && strncmp(name, "127.", 4) != 0 &&
           strncmp(name, "[::1]", 5) != 0 && strncmp(name, "listening ", 10) != 0 &&
           strncmp(name, "UDP ", 4) != 0;
}
