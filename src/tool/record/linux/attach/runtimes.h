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
