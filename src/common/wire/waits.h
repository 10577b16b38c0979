// What a blocking call waits for, or what a thread may have ended a wait for.
#pragma once

#include <stdint.h>

enum wire_subject_kind {
    WIRE_ON_NOTHING,
    // `id` is an address.
    WIRE_ON_MUTEX, // or a read-write lock
    WIRE_ON_CONDITION,
    WIRE_ON_SEMAPHORE,
    WIRE_ON_FUTEX,
    WIRE_ON_BARRIER,
    // `id` is a tid or a pid, or 0 if that is not known.
    WIRE_ON_THREAD,
    WIRE_ON_CHILD,
    WIRE_ON_SIGNAL, // 0 is the writer's own process
    WIRE_ON_START,  // of a thread or a child, by the writer's process
    WIRE_ON_TIME,
    WIRE_ON_RING, // of io_uring
    // `id` is the same in every process that has that file, or that receiving end; or 0.
    WIRE_ON_FILE,
    WIRE_ON_FILE_LOCK,
    WIRE_ON_PIPE,
    WIRE_ON_EVENT, // an eventfd
    WIRE_ON_SOCKET,
    WIRE_ON_UNIX_SOCKET,  // `id` is its inode
    WIRE_ON_UNIX_PEER_OF, // whichever socket is connected to the one with that inode
    WIRE_SUBJECT_KINDS
};

enum wire_operation {
    WIRE_AWAITS, // for a descriptor: until there is something to read
    WIRE_AWAITS_ROOM,
    WIRE_READS,
    WIRE_WRITES,
    WIRE_SYNCS,
    WIRE_WAKES,    // if that is a call's, it has done so if its count is not 0
    WIRE_RELEASES, // what the thread itself had taken
    WIRE_CLOSES,
};

union wire_subject {
    struct {
        uint64_t id : 50;
        uint64_t kind : 5;        // enum wire_subject_kind
        uint64_t operation : 3;   // enum wire_operation
        uint64_t is_shared : 1;   // the memory, among processes
        uint64_t has_scripts : 1; // the call's stack was taken for those
    };
    uint64_t word;
};

static inline union wire_subject wire_subject_of(enum wire_subject_kind kind, uint64_t id) {
    return (union wire_subject){.id = id, .kind = kind};
}

static inline union wire_subject wire_subject_for(union wire_subject subject,
                                                  enum wire_operation operation) {
    subject.operation = operation;
    return subject;
}
