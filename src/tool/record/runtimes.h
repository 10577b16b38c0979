// The copies of the runtime in a running process. See wire/attachment.h.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "wire/attachment.h"

// Zero-initialised but for `pid` and `invitation` it is empty.
struct runtimes {
    uint32_t pid;
    struct os_invitation invitation;
    ARRAY(uint64_t) copies; // the addresses of their attachments
    struct map foreign;     // by address, the inodes of mapped files that hold no copy
    uint64_t code_sum;      // changes with the files whose code is mapped
    bool lacks_invitation;  // whether any copy did when they were last looked for
};

// Looks for the copies that are loaded now. False if there is none.
bool runtimes_find(struct runtimes *runtimes);
// Invites those that lack this invitation. Returns the reason for which one has declined, or NULL.
const char *runtimes_invite(struct runtimes *runtimes);
// So that no copy goes looking for a recorder that has left. Frees it too.
void runtimes_withdraw(struct runtimes *runtimes);

// For the system's folder, which provides the rest: a module marks that address as its attachment.
void runtimes_add(struct runtimes *runtimes, intptr_t memory, uint64_t address);

// Adds what each loaded module marks.
void runtimes_scan(struct runtimes *runtimes, intptr_t memory);
// A descriptor or a handle, or -1.
intptr_t tracee_memory_open(uint32_t pid);
void tracee_memory_close(intptr_t memory);
bool tracee_memory_read(intptr_t memory, uint64_t address, void *bytes, size_t size);
bool tracee_memory_write(intptr_t memory, uint64_t address, const void *bytes, size_t size);
